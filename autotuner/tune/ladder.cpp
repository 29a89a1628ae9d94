#include "tune/ladder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/analysis/diagnosis.h"
#include "results/analysis/ladder.h"
#include "base/text.h"
#include "plan/space/limiting.h"
#include "base/statistics.h"
#include "tune/row_estimates.h"

namespace launchtune {
namespace {

/// Steps within this factor of the fastest get a second sample, in case the first was an outlier.
constexpr double kSecondLook = 1.3;
constexpr std::size_t kMostRounds = 48;
/// GPU time for more rounds of one borderline ladder.
constexpr double kSettlingUs = 10'000;
constexpr const char* kOutOfTime = "the ladder's share of the time ran out; `--ladder full` lifts that limit";

/// A launch and its samples.
struct LadderTrial {
  Launch launch;
  std::vector<double> times;
  bool afresh = false;

  [[nodiscard]] double least() const { return std::ranges::min(times); }
};

double cost_of_round(const std::vector<LadderTrial*>& trials) {
  double cost = 0;
  for (const LadderTrial* trial : trials) cost += cost_of_sample(trial->least());
  return cost;
}

/// The most blocks that one SM ever holds: what fits, unless the grid runs out first.
int top_count(const Row& row, const GpuLimits& gpu) {
  return static_cast<int>(std::min<double>(row.residency->blocks_per_sm, std::ceil(waves_of(row, 1, gpu.sms))));
}

class LadderRunner {
 public:
  LadderRunner(KernelRunner& runner, SweepPlan& plan, double spread, double allowance_us, std::mt19937_64& random)
      : runner_(runner), plan_(plan), spread_(spread), limit_us_(runner.spent_us() + allowance_us), random_(random) {}

  /// `later` ladders are still to come.
  Ladder climb(std::size_t index, std::size_t later) {
    sharers_ = static_cast<double>(later + 1);
    Ladder ladder{.row = index};
    const Row& row = plan_.sweep.rows[index];
    const int top = top_count(row, plan_.gpu());
    if (top < 2) {
      ladder.note = row.residency->blocks_per_sm < 2 ? "only one block fits on an SM"
                                                     : "the grid has no more than one block for each SM";
    } else if (!runner_.is_ready()) {
      ladder.note = "the worker was lost just before";
    } else if (left_us() < 4 * cost_of_sample(row.time->median)) {
      ladder.note = kOutOfTime;
    } else {
      try {
        measure(ladder, top);
      } catch (const DeviceLost& lost) {
        ladder = {.row = index, .note = fmt::format("the worker was lost while it was timed: {}", lost.what())};
      }
    }
    return ladder;
  }

  /// Earlier samples chose the step, so they would flatter it. A find is worth its rounds, whatever the budget.
  void hold_challenge(StepIndex index) {
    Sweep& sweep = plan_.sweep;
    const Step& step = sweep.step_at(index);
    LadderTrial limited{launch_of_step(plan_, sweep.ladders[index.ladder], step)};
    LadderTrial best{plan_.launch_of(sweep.verdict->best)};
    const bool can_afford_more = left_us() > 4 * kFewestForOwnInterval * cost_of_sample(step.time->median);
    try {
      take_rounds({&limited, &best}, (can_afford_more ? 2 : 1) * kFewestForOwnInterval);
    } catch (const DeviceLost& lost) {
      plan_.warn(
          fmt::format("A step of the ladder seemed faster than the best row, but then failed: {}.", lost.what()));
      return;
    }
    limited.afresh = best.afresh = true;
    sweep.challenge.emplace().step = index;
    sweep.challenge->step_time = timing_of(limited);
    sweep.challenge->row_time = timing_of(best);
  }

 private:
  [[nodiscard]] double left_us() const { return limit_us_ - runner_.spent_us(); }

  /// A ladder may spend all that is left on a first look at its steps, but only its share on refining them.
  [[nodiscard]] double spare_us() const { return left_us() / sharers_; }

  [[nodiscard]] std::size_t affordable(const std::vector<LadderTrial*>& trials, std::size_t rounds) const {
    return static_cast<std::size_t>(std::clamp(spare_us() / cost_of_round(trials), 0.0, static_cast<double>(rounds)));
  }

  [[nodiscard]] Timing timing_of(const LadderTrial& trial) const {
    const Interval interval = median_interval(trial.times, spread_);
    return {median(trial.times), interval.low, interval.high, trial.afresh, trial.times};
  }

  void take_rounds(std::vector<LadderTrial*> trials, std::size_t rounds) {
    std::vector<LadderTrial*> sequence;
    std::vector<Launch> launches;
    for (std::size_t round = 0; round < rounds; ++round) {
      std::ranges::shuffle(trials, random_);
      sequence.insert(sequence.end(), trials.begin(), trials.end());
      for (const LadderTrial* trial : trials) launches.push_back(trial->launch);
    }
    if (launches.empty()) return;
    const std::vector<double> times = runner_.time_launches(launches);
    for (std::size_t i = 0; i < times.size(); ++i) sequence[i]->times.push_back(times[i]);
  }

  /// Checks a step's output and takes its first sample. Returns whether it passed.
  bool first_look(Step& step, LadderTrial& trial, std::size_t row) {
    try {
      const Outcome outcome = runner_.check_fairly(trial.launch, kLongLaunchUs);
      if (outcome.result == Outcome::Result::passed) {
        trial.times = outcome.sample_us > 0 ? std::vector{outcome.sample_us} : runner_.time_launches({trial.launch});
        return true;
      }
      step.reason = outcome.reason;
      if (outcome.result == Outcome::Result::wrong) {
        runner_.reject_shape(row,
                            fmt::format("with {} on an SM, {}", counted(step.blocks_per_sm, "block"), outcome.reason),
                            runner_.evident_cause_of(outcome).value_or(Rejection{Cause::race, outcome.mismatch.name}));
      }
    } catch (const DeviceLost& lost) {
      step.reason =
          lost.timed_out ? "it did not end; the kernel may need all its blocks resident at once" : lost.what();
    }
    step.state = StepState::failed;
    return false;
  }

  /// Looks at the steps from the top down, each time from the last one's time, and drops those that it does not reach.
  std::vector<LadderTrial> descend(Ladder& ladder) {
    const Row& row = plan_.sweep.rows[ladder.row];
    std::vector<LadderTrial> trials;
    double sm_us = row.time->median * ladder.steps.back().blocks_per_sm;
    for (auto step = ladder.steps.rbegin(); step != ladder.steps.rend() && ladder.note.empty(); ++step) {
      const double longest_us = sm_us / step->blocks_per_sm;  // if time rises as fast as the blocks fall
      // Once the time has turned upward, lower steps only complete the chart, and must not starve those that decide.
      const bool decides = trials.empty() || within(trials, kSecondLook).back() == &trials.back();
      if (trials.size() > 1 && cost_of_sample(longest_us) > (decides ? left_us() : spare_us() / 4)) {
        ladder.note = kOutOfTime;
      } else if (!trials.empty() && longest_us > 0.9e6 * plan_.buffer_set.timeout_s) {
        ladder.note = "a lower step could outlast `measure.timeout`";
      } else {
        LadderTrial& trial = trials.emplace_back(LadderTrial{launch_of_step(plan_, ladder, *step)});
        // Blocks that wait for each other hang once they no longer all fit, and need not be given the whole timeout.
        trial.launch.timeout_s = std::min(plan_.buffer_set.timeout_s, 1 + 4e-6 * longest_us);
        if (first_look(*step, trial, ladder.row)) {
          sm_us = trial.least() * step->blocks_per_sm;
        } else {
          ladder.note = fmt::format("the step of {} failed: {}", counted(step->blocks_per_sm, "block"), step->reason);
        }
      }
    }
    ladder.steps.erase(ladder.steps.begin(), ladder.steps.end() - static_cast<std::ptrdiff_t>(trials.size()));
    std::ranges::reverse(trials);
    return trials;
  }

  static std::vector<LadderTrial*> within(std::vector<LadderTrial>& trials, double factor) {
    double fastest = HUGE_VAL;
    for (const LadderTrial& trial : trials) fastest = trial.times.empty() ? fastest : std::min(fastest, trial.least());
    std::vector<LadderTrial*> found;
    for (LadderTrial& trial : trials) {
      if (!trial.times.empty() && trial.least() <= fastest * factor) found.push_back(&trial);
    }
    return found;
  }

  void publish(Ladder& ladder, const std::vector<LadderTrial>& trials) const {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!trials[i].times.empty()) ladder.steps[i].time = timing_of(trials[i]);
    }
    ladder.verdict = shape_of(ladder, plan_.sweep.knee_tolerance);
  }

  /// The steps that could decide the shape are timed afresh in shared rounds, which double while it is borderline.
  void settle(Ladder& ladder, std::vector<LadderTrial>& trials) {
    const std::vector<LadderTrial*> close = within(trials, 1 + plan_.sweep.knee_tolerance + kUnseenDrift);
    std::size_t rounds = affordable(close, kFewestForOwnInterval);
    if (rounds >= 3) {
      for (LadderTrial* trial : close) *trial = {trial->launch, {}, true};
    }
    take_rounds(close, rounds);
    publish(ladder, trials);
    const double stop_us = runner_.spent_us() + kSettlingUs;
    while (ladder.verdict && ladder.verdict->borderline && rounds > 0 && rounds < kMostRounds &&
           runner_.spent_us() < stop_us && affordable(close, rounds) == rounds) {
      take_rounds(close, rounds);
      publish(ladder, trials);
      rounds *= 2;
    }
  }

  void measure(Ladder& ladder, int top) {
    const Row& row = plan_.sweep.rows[ladder.row];
    Limiting limiting = plan_limiting(plan_.gpu(), needs_of(*plan_.variant_of(ladder.row).binary), row.configuration.block,
                                      row.dynamic_shared_bytes, top);
    ladder.carveout_percent = limiting.carveout_percent;
    ladder.steps = std::move(limiting.steps);
    LadderTrial unlimited{plan_.launch_of(ladder.row)};
    take_rounds({&unlimited}, 1);
    std::vector<LadderTrial> trials = descend(ladder);
    if (trials.back().times.empty() || runner_.has_failed(ladder.row)) return;

    std::vector<LadderTrial*> again = within(trials, kSecondLook);
    std::erase(again, &trials.back());
    // The verdict quotes these two whatever their times.
    const std::vector<LadderTrial*> quoted{&unlimited, &trials.back()};
    take_rounds(quoted, affordable(quoted, 2));
    if (!again.empty()) take_rounds(again, affordable(again, 1));
    ladder.unlimited = timing_of(unlimited);
    settle(ladder, trials);
  }

  KernelRunner& runner_;
  SweepPlan& plan_;
  double spread_;
  double limit_us_;
  double sharers_ = 1;
  std::mt19937_64& random_;
};

}  // namespace

bool climb_ladders(KernelRunner& runner, SweepPlan& plan, double spread, LadderBudget& budget, std::mt19937_64& random) {
  const bool bounded = plan.space().kernel->measure.ladder == LadderMode::automatic;
  const double before = runner.spent_us();
  LadderRunner ladder_runner(runner, plan, spread, bounded ? budget.left() : HUGE_VAL, random);
  Sweep& sweep = plan.sweep;
  const std::vector<std::size_t> rows = ladder_rows(sweep);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    sweep.ladders.push_back(ladder_runner.climb(rows[i], rows.size() - 1 - i));
    // That was a check, and is not charged to the ladders that will replace these.
    if (runner.has_failed(rows[i])) return false;
  }
  if (const std::optional<StepIndex> step = challenger(sweep)) ladder_runner.hold_challenge(*step);
  if (bounded) budget.spend(runner.spent_us() - before);
  return true;
}

Launch launch_of_step(const SweepPlan& plan, const Ladder& ladder, const Step& step) {
  Launch launch = plan.launch_of(ladder.row);
  launch.shared_bytes = step.dynamic_shared_bytes;
  launch.carveout_percent = *ladder.carveout_percent;
  return launch;
}

}  // namespace launchtune
