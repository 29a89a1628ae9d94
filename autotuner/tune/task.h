#pragma once

#include "measure/journal.h"
#include "plan/sweep_plan.h"

namespace launchtune {

/// A sweep that a run has to measure.
struct Task {
  SweepPlan& plan;
  Measurements measured;
  SweepJournal journal;
  ResumeState past;
  std::optional<std::size_t> winner;  ///< The recommended row, once timing is over.
  std::size_t runners_up = 0;         ///< As the Auditor takes them.
  bool reads_counters = false;
  bool is_sampled = false;   ///< Its rows get their achieved occupancy with no launch of its own.
  bool was_rebuilt = false;  ///< Some of its rows did not have the code that ships.
  bool has_doubtful_baseline = false;  ///< It is not yet known to have the code that ships.
  double budget_s = 0;  ///< For a search against the clock: its share of the run's time, from when
                        ///< its timing begins.

  /// What one row's counter will cost: a launch, and the profiler's time around it.
  [[nodiscard]] double counting_s(double launch_us) const {
    return reads_counters && !is_sampled ? launch_us / 1e6 + 0.002 : 0;
  }
};

}  // namespace launchtune
