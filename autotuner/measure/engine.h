#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "measure/kernel_runner.h"
#include "measure/conditions.h"

namespace launchtune {

/// How far the control may stray, before its own noise and the timer's are counted, and taint nothing. So this is also
/// how far a GPU's speed can move unseen.
constexpr double kUnseenDrift = 0.03;

/// Samples of one row.
struct Trial {
  std::size_t row = 0;
  double rough_us = 0;  ///< Of its checked launch. It sizes batches, and is never reported.
  std::vector<Sample> samples;
  bool in_final = false;  ///< Its samples stay out of the journal, since a resumed run holds its final afresh.
};

/// Takes samples in batches, and times one fixed configuration, the control, between them. A batch beside which the
/// control was unusually slow or fast is tainted: something other than the configurations changed the GPU's speed.
class Engine {
 public:
  Engine(KernelRunner& runner, SweepJournal& journal) : runner_(runner), journal_(journal) {}

  [[nodiscard]] bool has_control() const { return control_.has_value(); }
  /// Warms the GPU up with a verified row, and learns how much that row varies. Returns whether it goes on from the
  /// past's batches, which it does if the same control runs on the same card at the same speed.
  bool start(std::size_t control_row, const std::string& card, const ResumeState& past);

  /// Adds a sample to each trace, in order, and ends the batch. A trace may be listed many times.
  void take(const std::vector<Trial*>& sequence);
  /// Adds a sample that was taken just now, at a cost of `gpu_us`.
  void record(Trial& trial, double us, double gpu_us);
  void end_batch();

  /// Settles what is usual for the control, from all that has been seen.
  void review();
  /// The times that are neither tainted nor from a slow round.
  [[nodiscard]] std::vector<double> clean(const Trial& trial) const;
  /// Whether the control ran faster now and then than it did for most of the sweep.
  [[nodiscard]] bool was_mostly_slow() const;

  [[nodiscard]] const std::vector<double>& calibration() const { return calibration_; }
  [[nodiscard]] const ConditionLog& watch() const { return watch_; }

 private:
  [[nodiscard]] double batch_budget_us() const;
  [[nodiscard]] bool is_unusual(std::size_t reading) const;
  [[nodiscard]] bool is_far_from_usual(double us) const;
  bool continue_from(const std::vector<double>& readings);
  void add_reading(double us);

  KernelRunner& runner_;
  SweepJournal& journal_;
  std::optional<std::size_t> control_;
  std::vector<double> calibration_;
  std::vector<double> readings_;  ///< Batch b lies between readings b and b + 1.
  double noise_ = 0;              ///< The control's own relative spread.
  double usual_us_ = 0;
  double spent_in_batch_us_ = 0;
  ConditionLog watch_;
};

}  // namespace launchtune
