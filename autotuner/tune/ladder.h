#pragma once

#include <random>

#include "measure/engine.h"
#include "tune/occupancy_sampler.h"
#include "tune/race.h"

namespace launchtune {

/// The GPU time that ladders may still spend, in microseconds. What one sweep leaves, the next may
/// use.
class LadderBudget {
 public:
  /// Adds the ladders' share of what a sweep has cost.
  void earn(double sweep_us) { credit_us_ += kShare * sweep_us; }
  void spend(double us) { credit_us_ -= us; }
  [[nodiscard]] double left() const { return credit_us_; }

 private:
  /// Under a fifth, to leave room for confirming the steps.
  static constexpr double kShare = 0.17;
  /// No run is shorter than the start of its worker.
  static constexpr double kStartUpUs = 250'000;

  double credit_us_ = kShare * kStartUpUs;
};

/// Measures a judged sweep's ladders, and its challenge if a step seems to beat the recommended
/// row. A step with a wrong result rejects its row: it then returns false, and the sweep must be
/// judged again. It stops the sampler once all steps are timed. May throw NoReference.
bool climb_ladders(Engine& engine, KernelRunner& runner, const Sweep& judged, const Race& race,
                   LadderBudget& budget, OccupancySampler& sampler);

Launch launch_of_step(const SweepPlan& plan, const Ladder& ladder, const Step& step);

}  // namespace launchtune
