#include "tune/ladder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/statistics.h"
#include "base/text.h"
#include "measure/policies.h"
#include "plan/space/limiting.h"
#include "results/analysis/ladder.h"
#include "results/analysis/residency.h"

namespace launchtune {
namespace {

/// Steps within this factor of the fastest get a second sample, in case the first was an outlier.
constexpr double kSecondLook = 1.3;
/// With fewer rounds to spare, earlier samples are kept.
constexpr std::size_t kFewestAfresh = 3;
constexpr std::size_t kMostRounds = 48;
/// Of its row: about what a ladder's top steps cost, with their checks and the control.
constexpr double kSamplesForVerdict = 8;
/// GPU time for more rounds of one borderline ladder.
constexpr double kSettlingUs = 10'000;
constexpr const char* kOutOfTime =
    "the ladder's share of the time ran out; `--ladder full` lifts that limit";

/// The most blocks that one SM ever holds: what fits, unless the grid runs out first.
int top_count(const Row& row, const GpuLimits& gpu) {
  return static_cast<int>(
      std::min<double>(row.residency->blocks_per_sm, std::ceil(waves_of(row, 1, gpu.sms))));
}

class LadderRunner {
 public:
  LadderRunner(Engine& engine, KernelRunner& runner, const Sweep& judged, const Race& race,
               OccupancySampler& sampler, double allowance_us)
      : engine_(engine),
        runner_(runner),
        plan_(runner.plan()),
        sweep_(judged),
        race_(race),
        sampler_(sampler),
        limit_us_(runner.spent_us() + allowance_us) {}

  /// Of the row at this place. The ladders of the later rows are still to come.
  Ladder climb(std::span<const std::size_t> rows, std::size_t place) {
    keep_time_for(rows.subspan(place + 1));
    const std::size_t index = rows[place];
    Ladder ladder{.row = index};
    const Row& row = sweep_.rows[index];
    const int top = top_count(row, plan_.gpu());
    if (top < 2) {
      ladder.note = row.residency->blocks_per_sm < 2
                        ? "only one block fits on an SM"
                        : "the grid has no more than one block for each SM";
    } else if (row.mode && row.mode->cooperative) {
      ladder.note = "a cooperative launch needs all its blocks resident at once";
    } else if (!runner_.is_ready()) {
      ladder.note = "the worker was lost just before";
    } else if (left_us() < 4 * runner_.cost_of_sample(row.time->median)) {
      ladder.note = kOutOfTime;
    } else {
      try {
        spans_.clear();
        measure(ladder, top);
        watch_steps(ladder, place);
      } catch (const DeviceLost& lost) {
        ladder = {.row = index,
                  .note = fmt::format("the worker was lost while it was timed: {}", lost.what())};
      }
    }
    return ladder;
  }

  /// Earlier samples chose the step, so they would flatter it. A find is worth its rounds, whatever
  /// the budget.
  std::optional<Challenge> hold_challenge(StepIndex index, const Ladder& ladder) {
    const Step& step = ladder.steps[index.step];
    const std::size_t best_row = sweep_.verdict->best;
    Trial limited{ladder.row, step.time->median, launch_of_step(plan_, ladder, step)};
    Trial best{best_row, sweep_.rows[best_row].time->median, plan_.launch_of(best_row)};
    const bool can_afford_more =
        left_us() > 4 * kFewestForOwnInterval * runner_.cost_of_sample(step.time->median);
    sampler_.await_stop();
    try {
      const std::size_t rounds =
          std::max((can_afford_more ? 2 : 1) * kFewestForOwnInterval,
                   engine_.spread_over_placements({&limited, &best}, left_us()));
      engine_.measure({&limited, &best}, until_clean(engine_, rounds));
    } catch (const DeviceLost& lost) {
      runner_.measured().warn(
          fmt::format("A step of the ladder seemed faster than the best row, but then failed: {}.",
                      lost.what()));
      return std::nullopt;
    }
    if (limited.samples.empty() || best.samples.empty())
      return std::nullopt;  // its row failed as the control
    return Challenge{index, timing_of(limited, true), timing_of(best, true)};
  }

 private:
  [[nodiscard]] double left_us() const { return limit_us_ - kept_us_ - runner_.spent_us(); }

  void keep_time_for(std::span<const std::size_t> later) {
    sharers_ = static_cast<double>(later.size() + 1);
    double wanted_us = 0;
    for (const std::size_t row : later)
      wanted_us += kSamplesForVerdict * runner_.cost_of_sample(sweep_.rows[row].time->median);
    kept_us_ = std::min(wanted_us, std::max(limit_us_ - runner_.spent_us(), 0.0) / 2);
  }

  /// A ladder may spend all that is not kept on a first look at its steps, but only its share on
  /// refining them.
  [[nodiscard]] double share_us() const { return left_us() / sharers_; }
  /// Of the share that it had after its first look.
  [[nodiscard]] double spare_us() const { return refine_until_us_ - runner_.spent_us(); }

  [[nodiscard]] std::size_t affordable(const std::vector<Trial*>& trials,
                                       std::size_t rounds) const {
    const double for_rounds_us = spare_us() - runner_.cost_of_sample(engine_.control_us());
    return static_cast<std::size_t>(std::clamp(for_rounds_us / engine_.cost_of_round(trials), 0.0,
                                               static_cast<double>(rounds)));
  }

  [[nodiscard]] Timing timing_of(const Trial& trial, bool afresh) const {
    Timing time = engine_.timing_of(trial, 1, race_.spread());
    time.finalist = afresh;
    return time;
  }

  /// Noise only adds time, so a step is placed by its fastest sample.
  [[nodiscard]] double least_of(const Trial& trial) const {
    return std::ranges::min(engine_.times_of(trial, 1));
  }

  /// `checked_us` is a sample that came with the check, or 0. Returns false if its row has failed.
  bool take_first_sample(Trial& trial, double checked_us) {
    const std::optional<double> us = checked_us > 0 ? checked_us : engine_.time_once(trial);
    if (!us) return false;
    trial.rough_us = *us;
    engine_.record(trial, *us);
    return true;
  }

  /// Checks a step's output and takes its first sample. Returns whether it passed.
  bool first_look(Step& step, Trial& trial, std::size_t row) {
    try {
      const Outcome outcome = runner_.check_fairly(
          *trial.launch, {.sample_above_us = kLongLaunchUs, .is_isolated = sampler_.is_running()});
      if (outcome.result == Outcome::Result::passed &&
          take_first_sample(trial, outcome.sample_us)) {
        spans_.push_back(outcome.span);
        return true;
      }
      step.reason = outcome.reason;
      if (outcome.result == Outcome::Result::wrong) {
        runner_.reject_shape(row,
                             fmt::format("with {} on an SM, {}",
                                         counted(step.blocks_per_sm, "block"), outcome.reason),
                             runner_.evident_cause_of(outcome).value_or(
                                 Rejection{Cause::race, outcome.mismatch.name}));
      }
    } catch (const DeviceLost& lost) {
      step.reason = lost.timed_out
                        ? "it did not end; the kernel may need all its blocks resident at once"
                        : lost.what();
    }
    step.state = StepState::failed;
    return false;
  }

  /// Looks at the steps from the top down, each time from the last one's time, and drops those that
  /// it does not reach.
  std::vector<Trial> descend(Ladder& ladder) {
    const Row& row = sweep_.rows[ladder.row];
    std::vector<Trial> trials;
    double sm_us = row.time->median * ladder.steps.back().blocks_per_sm;
    for (auto step = ladder.steps.rbegin(); step != ladder.steps.rend() && ladder.note.empty();
         ++step) {
      const double longest_us =
          sm_us / step->blocks_per_sm;  // if time rises as fast as the blocks fall
      // Once the time has turned upward, lower steps only complete the chart, and must not starve
      // those that decide.
      const bool decides = trials.empty() || within(trials, kSecondLook).back() == &trials.back();
      if (trials.size() > 1 &&
          runner_.cost_of_sample(longest_us) > (decides ? left_us() : share_us() / 4)) {
        ladder.note = kOutOfTime;
      } else if (!trials.empty() && longest_us > 0.9e6 * plan_.buffer_set().timeout_s) {
        ladder.note = "a lower step could outlast `measure.timeout`";
      } else {
        Trial& trial = trials.emplace_back(Trial{.row = ladder.row,
                                                 .launch = launch_of_step(plan_, ladder, *step),
                                                 .may_share_warm_up = race_.shares_warm_ups()});
        // Blocks that wait for each other hang once they no longer all fit, and need not be given
        // the whole timeout.
        trial.launch->timeout_s = std::min(plan_.buffer_set().timeout_s, 1 + 4e-6 * longest_us);
        if (first_look(*step, trial, ladder.row)) {
          sm_us = trial.rough_us * step->blocks_per_sm;
        } else {
          ladder.note = fmt::format("the step of {} failed: {}",
                                    counted(step->blocks_per_sm, "block"), step->reason);
        }
      }
    }
    ladder.steps.erase(ladder.steps.begin(),
                       ladder.steps.end() - static_cast<std::ptrdiff_t>(trials.size()));
    std::ranges::reverse(trials);
    return trials;
  }

  /// The trials that are within a factor of the fastest.
  std::vector<Trial*> within(std::vector<Trial>& trials, double factor) const {
    double fastest = HUGE_VAL;
    for (const Trial& trial : trials)
      fastest = trial.samples.empty() ? fastest : std::min(fastest, least_of(trial));

    std::vector<Trial*> found;
    for (Trial& trial : trials) {
      if (!trial.samples.empty() && least_of(trial) <= fastest * factor) found.push_back(&trial);
    }
    return found;
  }

  void publish(Ladder& ladder, const std::vector<Trial>& trials,
               const std::vector<Trial*>& afresh) const {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!trials[i].samples.empty())
        ladder.steps[i].time = timing_of(trials[i], std::ranges::count(afresh, &trials[i]) > 0);
    }
    ladder.verdict =
        shape_of(ladder, sweep_.rows[ladder.row].configuration.block, sweep_.knee_tolerance);
  }

  /// The steps that could decide the shape are timed afresh in shared rounds, which double while it
  /// is borderline.
  void settle(Ladder& ladder, std::vector<Trial>& trials) {
    const std::vector<Trial*> close = within(trials, 1 + sweep_.knee_tolerance + kUnseenDrift);
    std::size_t taken = affordable(close, kFewestForOwnInterval);
    const std::vector<Trial*> afresh = taken >= kFewestAfresh ? close : std::vector<Trial*>();
    for (Trial* trial : afresh) trial->samples.clear();
    engine_.measure(close, fixed_rounds(taken, !afresh.empty()));
    engine_.measure(afresh, until_clean(engine_, kFewestAfresh));

    const double stop_us = runner_.spent_us() + kSettlingUs;
    engine_.measure(close, [&](const std::vector<Trial*>& sound) {
      if (sound.empty()) return Rounds();  // its row has failed as the control
      publish(ladder, trials, afresh);
      const bool is_open = ladder.verdict && ladder.verdict->borderline && taken < kMostRounds;
      if (!is_open || runner_.spent_us() >= stop_us || affordable(close, taken) < taken)
        return Rounds();
      const Rounds more{sound, taken, !afresh.empty()};
      taken *= 2;
      return more;
    });
  }

  void measure(Ladder& ladder, int top) {
    const Row& row = sweep_.rows[ladder.row];
    Limiting limiting = plan_limiting(plan_.gpu(), needs_of(*plan_.variant_of(ladder.row).binary),
                                      row.configuration.block, row.dynamic_shared_bytes, top);
    ladder.carveout_percent = limiting.carveout_percent;
    ladder.steps = std::move(limiting.steps);

    Trial unlimited{.row = ladder.row, .launch = plan_.launch_of(ladder.row)};
    take_first_sample(unlimited, 0);
    std::vector<Trial> trials = descend(ladder);
    if (trials.back().samples.empty() || runner_.has_failed(ladder.row)) return;
    refine_until_us_ = runner_.spent_us() + share_us();

    // The verdict quotes these two whatever their times. One round has all, so that they need one
    // reading of the control.
    const std::vector<Trial*> quoted{&unlimited, &trials.back()};
    std::vector<Trial*> again;
    for (std::size_t i = affordable(quoted, 2); i > 0; --i)
      again.insert(again.end(), quoted.begin(), quoted.end());
    std::vector<Trial*> with_close = again;
    for (Trial* trial : within(trials, kSecondLook)) {
      if (trial != &trials.back()) with_close.push_back(trial);
    }
    if (!with_close.empty() && affordable(with_close, 1) > 0) again = with_close;
    engine_.measure(again, fixed_rounds(1, false));
    engine_.end_batch();

    std::vector<Trial*> timed = within(trials, HUGE_VAL);
    timed.push_back(&unlimited);
    engine_.measure(timed, retake_tainted(engine_));
    ladder.unlimited = timing_of(unlimited, false);
    settle(ladder, trials);
    if (runner_.has_failed(ladder.row)) return;

    if (std::ranges::any_of(
            timed, [&](const Trial* trial) { return engine_.clean_times(*trial).empty(); }))
      runner_.measured().warn(
          "The GPU's speed drifted while a ladder was timed. Run again on an idle GPU.");
  }

  void watch_steps(const Ladder& ladder, std::size_t place) {
    for (std::size_t i = 0; i < spans_.size(); ++i) {
      const std::size_t step = ladder.steps.size() - 1 - i;
      if (ladder.steps[step].time) sampler_.watch_step(ladder.row, {place, step}, spans_[i]);
    }
  }

  Engine& engine_;
  KernelRunner& runner_;
  const SweepPlan& plan_;
  const Sweep& sweep_;
  const Race& race_;
  OccupancySampler& sampler_;
  std::vector<Span> spans_;  ///< Of the checks that this ladder's steps passed, from the top down.
  double limit_us_;
  double kept_us_ = 0;  ///< For later ladders.
  double sharers_ = 1;
  double refine_until_us_ = 0;
};

}  // namespace

bool climb_ladders(Engine& engine, KernelRunner& runner, const Sweep& judged, const Race& race,
                   LadderBudget& budget, OccupancySampler& sampler) {
  const bool bounded = runner.plan().kernel().measure.ladder == LadderMode::automatic;
  const double before = runner.spent_us();
  LadderRunner ladder_runner(engine, runner, judged, race, sampler,
                             bounded ? budget.left() : HUGE_VAL);
  Measurements& measured = runner.measured();

  // Finding a row wrong was a check, and is not charged to the ladders that will replace these.
  const std::vector<std::size_t> rows = ladder_rows(judged);
  const auto all_stand = [&] {
    return std::ranges::none_of(rows, [&](std::size_t row) { return runner.has_failed(row); });
  };
  for (std::size_t i = 0; i < rows.size() && all_stand(); ++i)
    measured.ladders.push_back(ladder_runner.climb(rows, i));
  sampler.stop();
  if (!all_stand()) return false;
  if (const std::optional<StepIndex> step = challenger(judged, measured.ladders))
    measured.challenge = ladder_runner.hold_challenge(*step, measured.ladders[step->ladder]);

  if (bounded) budget.spend(runner.spent_us() - before);
  return all_stand();
}

Launch launch_of_step(const SweepPlan& plan, const Ladder& ladder, const Step& step) {
  Launch launch = plan.launch_of(ladder.row);
  launch.shared_bytes = step.dynamic_shared_bytes;
  launch.carveout_percent = *ladder.carveout_percent;
  return launch;
}

}  // namespace launchtune
