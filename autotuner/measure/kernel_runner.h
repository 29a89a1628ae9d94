#pragma once

#include <optional>
#include <set>
#include <vector>

#include "measure/check/causes.h"
#include "measure/check/inputs.h"
#include "measure/check/leniency.h"
#include "measure/journal.h"
#include "plan/sweep_plan.h"
#include "measure/worker_handle.h"

namespace launchtune {

/// Above this, a checked launch doubles as the warm-up for a first sample.
constexpr double kLongLaunchUs = 250;

/// The GPU time that a sample of a launch of `us` costs, with its warm-up or flush.
constexpr double cost_of_sample(double us) { return 2 * us + 30; }

/// Nothing more of this sweep can be verified.
class NoReference : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs a sweep's rows on the rig. A row that turns out wrong, faults or hangs gets its status and its reason, and
/// the device is replaced and set up again if need be. A call for a row may throw NoReference.
class KernelRunner {
 public:
  /// Failures go to the journal, if there is one.
  KernelRunner(WorkerHandle& worker, SweepPlan& plan, SweepJournal* journal = nullptr) : worker_(worker), plan_(plan), journal_(journal) {}

  /// Makes the reference outputs, then runs the baseline against them. Returns whether the baseline passed.
  bool establish_reference();
  /// Returns nothing if the row failed.
  std::optional<Outcome> check(std::size_t row, double sample_above_us);
  /// A sample for each row, which may be listed many times, or nothing for one that has failed.
  std::vector<std::optional<double>> time(const std::vector<std::size_t>& rows);
  /// Gives a row the driver's count of resident blocks.
  void pass(std::size_t row, int blocks_per_sm);
  void fail(std::size_t row, Status status, const std::string& reason, const std::optional<Rejection>& rejection);
  /// Fails a row as wrong, in the journal too. Throws NoReference if it is the baseline, and that is the reference.
  void reject(std::size_t row, const std::string& reason, const std::optional<Rejection>& rejection);
  /// The same, and so for its block under the other register limits, unless that is the baseline's block.
  void reject_shape(std::size_t row, const std::string& reason, const std::optional<Rejection>& rejection);
  /// Checks a launch on a bench that it makes ready, and once more if the check proves too strict. It fails no row.
  Outcome check_fairly(const Launch& launch, double sample_above_us);
  /// What a wrong outcome shows of its cause, with no further launch.
  [[nodiscard]] std::optional<Rejection> evident_cause_of(const Outcome& outcome) const;
  Telemetry telemetry();
  /// Sets the device up again if it was lost.
  void make_ready();
  /// Ends the worker, so that another can have the GPU's memory.
  void release() { lose_device(); }
  /// The launch whose results are taken as right on any data: the baseline's, or else the reference kernel's.
  [[nodiscard]] std::optional<Launch> authority() const;

  // These take any launch, fail no row and never throw NoReference. A lost device is thrown, and replaced on next use.

  [[nodiscard]] bool is_ready() const { return adopted_; }
  /// The bench must be ready.
  Outcome check_launch(const Launch& launch, double sample_above_us);
  Outcome probe(const Launch& launch, const Probe& probe, ProbeUse use);
  /// The inputs that a probe can vary.
  const std::vector<ProbedInput>& inputs();
  std::vector<double> time_launches(const std::vector<Launch>& launches);
  std::vector<double> time_empty(const Row& row);
  std::vector<std::size_t> find_written(const Launch& launch, const std::vector<std::size_t>& buffers);
  void dump(std::size_t buffer, const std::string& path);
  Counted count(const std::vector<Launch>& launches);
  Profiled profile(const std::vector<Launch>& launches, const std::vector<std::string>& metrics);

  /// The GPU time that checks and samples have taken: their own times, and an estimate for the work around them.
  [[nodiscard]] double spent_us() const { return spent_us_; }
  /// The same for probes.
  [[nodiscard]] double probed_us() const { return probed_us_; }

  [[nodiscard]] bool has_failed(std::size_t row) const {
    const Status status = plan_.sweep.rows[plan_.measured_row(row)].status;
    return status != Status::planned && status != Status::ok;
  }

 private:
  Device& opened();

  [[nodiscard]] bool needs_adoption() const;
  void adopt_reference();
  void warn_of_reference();
  NoReference baseline_failed();
  /// Calls `work` with the open device, after loading the launches' modules.
  template <class Work>
  auto with_device(const std::vector<Launch>& launches, Work work);
  std::optional<std::vector<double>> time_together(const std::vector<std::size_t>& rows);
  void lose_device();
  void note_failure(std::size_t row, Status status, const std::string& reason,
                    const std::optional<Rejection>& rejection = std::nullopt);
  void fail(std::size_t row, const DeviceLost& lost);
  void fail(std::size_t row, const Outcome& outcome);
  [[nodiscard]] bool baseline_is_reference() const;

  WorkerHandle& worker_;
  SweepPlan& plan_;
  SweepJournal* journal_;
  bool open_ = false;
  bool adopted_ = false;
  std::set<std::size_t> modules_;
  double spent_us_ = 0;
  double probed_us_ = 0;
  std::vector<std::string> weaknesses_;  ///< About the reference's outputs.
  std::optional<std::vector<ProbedInput>> inputs_;
  Leniency leniency_;
  CauseFinder causes_;
};

}  // namespace launchtune
