#pragma once

#include <optional>
#include <set>
#include <vector>

#include "measure/check/causes.h"
#include "measure/check/inputs.h"
#include "measure/check/leniency.h"
#include "measure/heap_account.h"
#include "measure/journal.h"
#include "measure/measurements.h"
#include "measure/worker_handle.h"

namespace launchtune {

/// Above this, a checked launch doubles as the warm-up for a first sample.
constexpr double kLongLaunchUs = 250;

/// Nothing more of this sweep can be verified.
class NoReference : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs a sweep's rows on a worker. A row that turns out wrong, faults or hangs gets its status and
/// its reason, and the device is replaced and set up again if need be. A call for a row may throw
/// NoReference.
class KernelRunner {
 public:
  /// Results go to `measured`, and failures to the journal too, if there is one.
  KernelRunner(WorkerHandle& worker, const SweepPlan& plan, Measurements& measured,
               SweepJournal* journal = nullptr)
      : worker_(worker),
        plan_(plan),
        measured_(measured),
        journal_(journal),
        buffer_set_(plan.buffer_set()),
        heap_(buffer_set_.limits.heap_bytes) {}

  [[nodiscard]] const SweepPlan& plan() const { return plan_; }
  [[nodiscard]] Measurements& measured() { return measured_; }
  [[nodiscard]] SweepJournal& journal() { return journal_ != nullptr ? *journal_ : no_journal_; }
  /// The sweep as it stands now.
  [[nodiscard]] Sweep sweep() const { return build_sweep(plan_, measured_); }
  /// The plan's, with the checks that have proved too strict loosened.
  [[nodiscard]] const BufferSet& buffer_set() const { return buffer_set_; }
  /// Runs with these buffers from now on.
  void use(BufferSet buffer_set);

  /// Makes the reference outputs, then runs the baseline against them. Returns whether the baseline
  /// passed.
  bool establish_reference();
  /// Returns nothing if the row failed.
  std::optional<Outcome> check(std::size_t row, const CheckTiming& timing = {});
  /// Gives a row the driver's count of resident blocks.
  void pass(std::size_t row, int blocks_per_sm);
  void fail(std::size_t row, Status status, const std::string& reason,
            const std::optional<Rejection>& rejection);
  /// Fails a row that has faulted or hung, in the journal too.
  void fail(std::size_t row, const DeviceLost& lost);
  /// Fails a row as wrong, in the journal too. Throws NoReference if it is the baseline, and that
  /// is the reference or a captured launch.
  void reject(std::size_t row, const std::string& reason,
              const std::optional<Rejection>& rejection);
  /// The same, and so for its block under the other register limits, unless that is the baseline's
  /// block. Returns whether any had not failed before.
  bool reject_shape(std::size_t row, const std::string& reason,
                    const std::optional<Rejection>& rejection);
  /// Checks a launch on a device that it makes ready, and once more if the check proves too strict.
  /// It fails no row.
  Outcome check_fairly(const Launch& launch, const CheckTiming& timing = {});
  /// What a wrong outcome shows of its cause, with no further launch.
  [[nodiscard]] std::optional<Rejection> evident_cause_of(const Outcome& outcome) const;
  Telemetry telemetry();
  /// Sets the device up again if it was lost.
  void make_ready();
  /// Ends the worker, so that another can have the GPU's memory.
  void release();
  /// The launch whose results are taken as right on any data: the baseline's, or else the reference
  /// kernel's.
  [[nodiscard]] std::optional<Launch> authority() const;

  // These take any launch, fail no row and never throw NoReference. A lost device is thrown, and
  // replaced on next use.

  [[nodiscard]] bool is_ready() const { return adopted_; }
  /// The runner must be ready.
  Outcome check_launch(const Launch& launch, CheckTiming timing = {});
  Outcome probe(const Launch& launch, const Probe& probe, ProbeUse use);
  /// The inputs that a probe can vary.
  const std::vector<ProbedInput>& inputs();
  /// One sample of each.
  std::vector<double> time(const std::vector<Launch>& launches);
  std::vector<double> time_empty(const Row& row);
  std::vector<std::size_t> find_written(const Launch& launch,
                                        const std::vector<std::size_t>& buffers);
  void dump(std::size_t buffer, const std::string& path);
  Counted count(const std::vector<Launch>& launches);
  std::vector<Span> run_isolated(const std::vector<Launch>& launches, std::int64_t idle_ns);
  void set_aside(const std::vector<Launch>& launches);
  Profiled profile(const std::vector<Launch>& launches, const std::vector<std::string>& metrics);

  /// Lets launches name a module that is not the plan's. Returns its id.
  std::size_t borrow(Module module);

  /// How many placements of the buffers are worth sampling and have room, up to `most`. It may
  /// throw DeviceLost.
  std::size_t placements(std::size_t most);
  [[nodiscard]] std::uint64_t l2_bytes();
  /// Whether the buffers are so large that little of one launch's data is left for the next.
  [[nodiscard]] bool streams_through_l2();

  // These know the timer once anything has been timed.

  /// The smallest difference that samples of a launch of `us` can show.
  [[nodiscard]] double resolution_us(double us) const;
  [[nodiscard]] std::size_t launches_per_sample(double us) const;
  /// The GPU time that a sample of a launch of `us` costs, with its warm-ups.
  [[nodiscard]] double cost_of_sample(double us) const;
  /// Notes how a launch of `us` has been sampled, for the run.
  void publish_sampling(double us, std::size_t placements);

  /// The GPU time that checks and samples have taken: their own times, and an estimate for the work
  /// around them.
  [[nodiscard]] double spent_us() const { return spent_us_; }
  /// The same for probes.
  [[nodiscard]] double probed_us() const { return probed_us_; }

  [[nodiscard]] Status status_of(std::size_t row) const {
    return measured_.result(plan_, row).status;
  }
  [[nodiscard]] std::string why_failed(std::size_t row) const;
  [[nodiscard]] bool has_failed(std::size_t row) const {
    const Status status = measured_.result(plan_, row).status;
    return plan_.rows()[row].status != Status::planned ||
           (status != Status::planned && status != Status::ok);
  }

 private:
  Device& opened();

  [[nodiscard]] bool needs_adoption() const;
  Outcome adopt(const Launch& launch);
  void adopt_reference();
  /// Only a new context has an empty heap.
  void renew_spent_heap();
  void warn_of_reference();
  NoReference baseline_failed();
  /// Calls `work` with the open device, after loading the launches' modules.
  template <class Work>
  auto with_device(const std::vector<Launch>& launches, Work work);
  void lose_device(bool may_still_run = false);
  double timer_step(Device& device);
  void note_failure(std::size_t row, Status status, const std::string& reason,
                    const std::optional<Rejection>& rejection = std::nullopt);
  void fail(std::size_t row, const Outcome& outcome);
  [[nodiscard]] bool baseline_is_reference() const;

  WorkerHandle& worker_;
  const SweepPlan& plan_;
  Measurements& measured_;
  SweepJournal* journal_;
  SweepJournal no_journal_;
  BufferSet buffer_set_;
  HeapAccount heap_;
  bool open_ = false;
  bool adopted_ = false;
  bool has_reproduced_capture_ = false;
  std::set<std::size_t> modules_;
  std::map<std::size_t, Module> borrowed_;
  std::size_t placed_ = 1;  ///< The most placements that the open device was asked for.
  std::optional<std::uint64_t> l2_bytes_;
  std::optional<double> timer_step_us_;
  double spent_us_ = 0;
  double probed_us_ = 0;
  std::vector<std::string> weaknesses_;  ///< About the reference's outputs.
  std::optional<std::vector<ProbedInput>> inputs_;
  Leniency leniency_;
  CauseFinder causes_;
};

}  // namespace launchtune
