// What a GPU has shown of a sweep so far. With the sweep's plan, it makes the Sweep that is stored.
#pragma once

#include <unordered_map>

#include "plan/sweep_plan.h"

namespace launchtune {

/// What became of a row that was run.
struct RowResult {
  Status status = Status::planned;  ///< Until it fails, or has its time.
  std::string reason;
  std::optional<Rejection> rejection;
  std::optional<int> blocks_per_sm;  ///< By the driver.
  std::optional<Timing> time;
  std::string why_no_achieved_occupancy;
};

/// The counter's reading for a row, or for a step of its ladder.
struct OccupancyReading {
  std::size_t row = 0;
  std::optional<StepIndex> step;
  double occupancy = 0;
  bool is_sampled = false;  ///< By PM sampling, and not by the range profiler.
};

class Measurements {
 public:
  Measurements() = default;
  /// Takes back what build_sweep put into a sweep of this plan, before any counter was read.
  Measurements(const SweepPlan& plan, const Sweep& timed);

  /// Rows with the same code and launch share one result.
  [[nodiscard]] const RowResult& result(const SweepPlan& plan, std::size_t row) const;
  RowResult& edit_result(const SweepPlan& plan, std::size_t row);

  /// Takes back every time and all that rests on it, once the reference has proved unreliable.
  void withdraw(const std::string& why);
  void warn(std::string warning) { add_warning(warnings, std::move(warning)); }

  std::string gpu_uuid;
  std::optional<Conditions> conditions;
  std::optional<Outputs> outputs;
  std::optional<Audit> audit;
  std::vector<Ladder> ladders;
  std::optional<Challenge> challenge;
  std::optional<double> empty_launch_us;
  std::optional<Sampling> sampling;
  std::vector<OtherCache> other_caches;
  std::vector<OccupancyReading> readings;
  std::optional<double> largest_gap;  ///< As in OccupancySources, and so is the next.
  std::string why_no_sampling;
  std::vector<Diagnosis> diagnoses;  ///< With their counters, and no findings yet.
  std::vector<Timeline> timelines;
  std::string why_no_timeline;
  std::vector<double> worker_us;  ///< In a bench, the median in each worker process.
  std::string code;               ///< In a bench, the name of the stored code.
  std::vector<Pairing> pairings;
  std::vector<std::string> warnings;

  bool was_stopped = false;

  // These two are set once nothing more will be measured, and explain whatever is then missing.
  std::optional<std::string> why_not_measured;
  std::optional<std::string> why_no_counters;

 private:
  std::unordered_map<std::size_t, RowResult> results_;
};

/// The one place where a Sweep is made. It is ranked and judged.
Sweep build_sweep(const SweepPlan& plan, const Measurements& measured);

}  // namespace launchtune
