#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "sweep/bench.h"

namespace launchtune {

struct Sample {
  double us = 0;
  std::size_t batch = 0;
  bool in_slow_round = false;
};

/// Samples of one row.
struct Trace {
  std::size_t row = 0;
  double rough_us = 0;  ///< Of its checked launch. It sizes batches, and is never reported.
  std::vector<Sample> samples;
};

/// Takes samples in batches, and times one fixed configuration, the control, between them. A batch beside which the
/// control was unusually slow or fast is tainted: something other than the configurations changed the GPU's speed.
class Sampler {
 public:
  explicit Sampler(Bench& bench) : bench_(bench) {}

  [[nodiscard]] bool has_control() const { return control_.has_value(); }
  /// Warms the GPU up with a verified row, and learns how much that row varies.
  void start(std::size_t control_row);

  /// Adds a sample to each trace, in order, and ends the batch. A trace may be listed many times.
  void take(const std::vector<Trace*>& sequence);
  /// Adds a sample that was taken just now, at a cost of `gpu_us`.
  void record(Trace& trace, double us, double gpu_us);
  void end_batch();

  /// Settles what is usual for the control, from all that has been seen.
  void review();
  /// The times that are neither tainted nor from a slow round.
  [[nodiscard]] std::vector<double> clean(const Trace& trace) const;
  /// Whether the control ran faster now and then than it did for most of the sweep.
  [[nodiscard]] bool was_mostly_slow() const;

  [[nodiscard]] const std::vector<double>& calibration() const { return calibration_; }
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  [[nodiscard]] bool was_gated() const { return gated_; }

 private:
  [[nodiscard]] double batch_budget_us() const;
  [[nodiscard]] bool is_unusual(std::size_t reading) const;
  void read_telemetry();

  Bench& bench_;
  std::optional<std::size_t> control_;
  std::vector<double> calibration_;
  std::vector<double> readings_;  ///< Batch b lies between readings b and b + 1.
  double noise_ = 0;              ///< The control's own relative spread.
  double usual_us_ = 0;
  double spent_in_batch_us_ = 0;
  Conditions conditions_;
  bool gated_ = true;
};

}  // namespace launchtune
