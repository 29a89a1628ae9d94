#include "tune/other_caches.h"

#include <fmt/core.h>

#include "base/statistics.h"
#include "measure/policies.h"
#include "results/analysis/ladder.h"
#include "tune/ladder.h"

namespace launchtune {
namespace {

/// GPU time for each state, unless the fewest rounds take longer.
constexpr double kStateBudgetUs = 5'000;
constexpr std::size_t kMostStateRounds = 16;
/// Refilling all of L2 takes under a hundredth of a launch this long.
constexpr double kLongestLaunchUs = 10'000;

bool output_fits_in_l2(KernelRunner& runner) {
  std::uint64_t bytes = 0;
  for (const Buffer& buffer : runner.buffer_set().buffers)
    bytes += buffer.access == Access::read ? 0 : buffer.bytes();
  return bytes <= runner.l2_bytes();
}

/// The recommendation and then, if that is another launch, the baseline.
std::vector<Trial> rivals_of(const Sweep& sweep, const SweepPlan& plan) {
  const std::size_t best = sweep.verdict->best;
  std::vector<Trial> rivals{{best, sweep.rows[best].time->median, plan.launch_of(best)}};
  const std::optional<StepIndex> step = winning_step(sweep);
  if (step) {
    const Ladder& ladder = sweep.ladders[step->ladder];
    rivals[0].row = ladder.row;
    rivals[0].launch = launch_of_step(plan, ladder, sweep.step_at(*step));
  }

  const std::optional<Timing>& baseline = sweep.rows[sweep.baseline].time;
  if (baseline && !baseline_wins(sweep))
    rivals.push_back({sweep.baseline, baseline->median, plan.launch_of(sweep.baseline)});
  return rivals;
}

std::optional<OtherCache> time_with(CacheState cache, std::vector<Trial> rivals, Engine& engine,
                                    double spread) {
  std::vector<Trial*> trials;
  for (Trial& trial : rivals) {
    trial.cache = cache;
    trials.push_back(&trial);
  }
  engine.spread_over_placements(trials, kStateBudgetUs);
  const auto rounds = static_cast<std::size_t>(std::clamp<double>(
      kStateBudgetUs / engine.cost_of_round(trials), kFewestForOwnInterval, kMostStateRounds));
  if (engine.measure(trials, fixed_rounds(rounds, true)).size() < trials.size())
    return std::nullopt;

  OtherCache other{cache, engine.timing_of(rivals[0], kFewestForOwnInterval, spread)};
  if (rivals.size() > 1)
    other.baseline = engine.timing_of(rivals[1], kFewestForOwnInterval, spread);
  return other;
}

}  // namespace

bool time_other_caches(Engine& engine, KernelRunner& runner, double spread) {
  Measurements& measured = runner.measured();
  std::vector<std::size_t> relied_on;
  try {
    if (!output_fits_in_l2(runner)) return true;
    const Sweep sweep = runner.sweep();
    const std::vector<Trial> rivals = rivals_of(sweep, runner.plan());
    if (rivals[0].rough_us > kLongestLaunchUs) return true;
    relied_on = ladder_rows(sweep);

    for (const CacheState cache : {CacheState::warm, CacheState::cold, CacheState::dirty}) {
      if (cache == runner.buffer_set().cache) continue;
      if (const auto other = time_with(cache, rivals, engine, spread))
        measured.other_caches.push_back(*other);
    }
  } catch (const DeviceLost& lost) {
    measured.warn(fmt::format("The other cache states could not be timed: {}.", lost.what()));
  } catch (const EnvironmentError& error) {
    measured.warn(fmt::format("The other cache states could not be timed: {}.", error.what()));
  }
  return std::ranges::none_of(relied_on, [&](std::size_t row) { return runner.has_failed(row); });
}

}  // namespace launchtune
