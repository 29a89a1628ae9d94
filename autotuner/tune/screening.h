#pragma once

#include "measure/engine.h"
#include "tune/failure_rules.h"
#include "tune/occupancy_sampler.h"
#include "tune/one_launch.h"
#include "tune/race.h"

namespace launchtune {

/// The first look at each row: its check, its achieved occupancy and one sample. A row that passes
/// enters the race.
class Screening {
 public:
  Screening(Engine& engine, KernelRunner& runner, Race& race, OccupancySampler& sampler,
            ResumeState& past, std::string card)
      : engine_(engine),
        runner_(runner),
        plan_(runner.plan()),
        race_(race),
        sampler_(sampler),
        past_(past),
        card_(std::move(card)),
        failures_(plan_),
        one_launch_(plan_.kernel().measure.knee_tolerance) {}

  /// For a baseline that has passed its check: makes it the control, and looks at it. Otherwise the
  /// control is the first row that passes.
  void begin_with_baseline();
  /// Looks at the rows in a shuffled order, and calls `after_each` as it goes. Those that are
  /// likely to fault are left for `finish`.
  void screen(std::vector<std::size_t> rows, std::mt19937_64& random,
              const std::function<void()>& after_each);
  /// Looks at one row, unless the resumed run has done so, in a batch that stays open. Returns its
  /// first sample, or nothing if it has failed or is skipped.
  std::optional<double> look_at(std::size_t row);
  void end_batch() { engine_.end_batch(); }
  /// Looks at the rows that were left, and says what the failures have in common.
  void finish();

  [[nodiscard]] bool has_control() const { return engine_.has_control(); }
  /// 0 without a control.
  [[nodiscard]] double control_us() const { return engine_.control_us(); }
  /// The GPU time that a sample of a launch of `us` costs.
  [[nodiscard]] double cost_of_sample(double us) const { return runner_.cost_of_sample(us); }

 private:
  void use_as_control(std::size_t row);
  bool recall_failure(std::size_t row);
  std::optional<double> recall_time(std::size_t row);
  std::optional<double> first_look(std::size_t row);

  Engine& engine_;
  KernelRunner& runner_;
  const SweepPlan& plan_;
  Race& race_;
  OccupancySampler& sampler_;
  ResumeState& past_;
  std::string card_;
  FailureRules failures_;
  OneLaunchRule one_launch_;
  std::optional<double> baseline_us_;
  std::vector<std::size_t> postponed_;
};

}  // namespace launchtune
