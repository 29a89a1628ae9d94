#include "results/analysis/ladder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/gpu_limits.h"
#include "results/analysis/clearance.h"
#include "results/analysis/knee.h"
#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

/// Small enough for many steps, and one warp for each of an SM's four schedulers.
constexpr std::int64_t kFineThreads = 128;
/// A step's time and the baseline's were taken at different moments, so a mention needs more than a
/// tie's margin.
constexpr double kWorthMentioning = 1.05;

std::optional<std::size_t> fine_row(const Sweep& sweep) {
  const Row& best = sweep.rows[sweep.verdict->best];
  for (const std::size_t index : rows_by_time(sweep)) {
    const Row& row = sweep.rows[index];
    if (volume(row.configuration.block) == kFineThreads &&
        row.resources->code_hash == best.resources->code_hash &&
        row.configuration == best.configuration.with_block(row.configuration.block)) {
      return index;
    }
  }
  return std::nullopt;
}

/// A step has a carve-out of its own, so it cannot be shipped as a row that has another.
bool may_recommend_step(const Sweep& sweep, std::size_t row) {
  return may_recommend(sweep, row) && !sweep.rows[row].configuration.carveout;
}

/// The most that a step can lose because its warps do not divide among the SM's four schedulers.
double imbalance_of(const Step& step, const Dim3& block) {
  const auto warps = static_cast<double>(step.blocks_per_sm * warps_in(block));
  return std::ceil(warps / 4) * 4 / warps;
}

/// Whether a quarter more warps would gain more than this factor, if the trend up to the top held.
bool promises_more(const Ladder& ladder, double factor) {
  const Step& top = ladder.steps.back();
  const Step& below = best_below_top(ladder);
  return std::log(below.time->median / top.time->median) * std::log(1.25) >
         std::log(factor) * std::log(static_cast<double>(top.blocks_per_sm) / below.blocks_per_sm);
}

}  // namespace

const Step& best_below_top(const Ladder& ladder) {
  return *std::min_element(ladder.steps.begin(), ladder.steps.end() - 1,
                           [](const Step& a, const Step& b) {
                             return a.counts() && (!b.counts() || a.time->median < b.time->median);
                           });
}

std::vector<std::size_t> ladder_rows(const Sweep& sweep) {
  const std::size_t best = sweep.verdict->best;
  std::vector<std::size_t> wanted{best, sweep.baseline};
  if (volume(sweep.rows[best].configuration.block) != kFineThreads)
    wanted.push_back(fine_row(sweep).value_or(best));
  return distinct_ok_rows(sweep, wanted);
}

void confirm_step(Sweep& sweep, StepIndex index, double achieved_occupancy, bool read_alike) {
  Ladder& ladder = sweep.ladders[index.ladder];
  Step& step = ladder.steps[index.step];
  step.achieved_occupancy = achieved_occupancy;
  step.reason.clear();
  const double unlimited = sweep.rows[ladder.row].achieved_occupancy.value_or(0);
  const std::string shown =
      fmt::format("the counter shows {:.1f}% occupancy", 100 * achieved_occupancy);
  if (&step != &ladder.steps.back()) {
    // The counter averages over time, so it can fall short of a limit that holds, but never exceed
    // it.
    if (achieved_occupancy > 1.01 * step.occupancy)
      step.reason = fmt::format("{}, over the limit's {:.1f}%", shown, 100 * step.occupancy);
  } else if (achieved_occupancy < 0.75 * unlimited) {
    if (!read_alike) {
      step.state = StepState::unconfirmed;
      step.reason =
          "the top step cannot be compared with the unlimited launch, since PM sampling missed one "
          "of the two";
      return;
    }
    step.reason = fmt::format("{}, against {:.1f}% without the carve-out", shown, 100 * unlimited);
  }
  step.state = step.reason.empty() ? StepState::confirmed : StepState::did_not_take;
}

std::optional<LadderVerdict> shape_of(const Ladder& ladder, const Dim3& block, double tolerance) {
  std::vector<std::size_t> steps;
  for (std::size_t i = 0; i < ladder.steps.size(); ++i) {
    if (ladder.steps[i].counts()) steps.push_back(i);
  }
  if (steps.size() < 2 || !ladder.steps.back().counts()) return std::nullopt;

  const auto time_of = [&](std::size_t step) -> const Timing& { return *ladder.steps[step].time; };
  LadderVerdict verdict;
  verdict.fastest =
      std::ranges::min(steps, {}, [&](std::size_t step) { return time_of(step).median; });
  const Timing& best = time_of(verdict.fastest);
  const double factor = 1 + tolerance;
  const auto within = [&](std::size_t step) {
    return time_of(step).median <= best.median * factor;
  };
  const auto is_open = [&](std::size_t step) {
    return step != verdict.fastest && straddles(time_of(step), best, factor);
  };
  const std::size_t top = steps.back();
  verdict.step = *std::ranges::find_if(steps, within);
  if (!within(top)) {
    // A loss is a trend if the schedulers' imbalance does not account for it.
    const bool is_trend = std::ranges::any_of(steps, [&](std::size_t step) {
      return step > verdict.fastest &&
             time_of(step).median > best.median * factor * imbalance_of(ladder.steps[step], block);
    });
    verdict.shape = is_trend ? LadderShape::slower : LadderShape::saturates;
    verdict.borderline = is_open(top);
  } else if (verdict.step == top) {
    if (!ladder.steps[top - 1].counts())
      return std::nullopt;  // it may have levelled off in the gap
    verdict.shape = promises_more(ladder, factor) ? LadderShape::rising : LadderShape::saturates;
    verdict.borderline =
        verdict.shape == LadderShape::rising && std::ranges::any_of(steps, is_open);
  } else {
    // With another step surely within the tolerance, only the percentage could move, and not the
    // shape.
    const auto surely_enough = [&](std::size_t step) {
      return step != top && within(step) && !is_open(step);
    };
    verdict.borderline = is_open(top) || std::ranges::none_of(steps, surely_enough);
  }
  return verdict;
}

void judge_ladders(Sweep& sweep) {
  for (Ladder& ladder : sweep.ladders) {
    ladder.verdict =
        shape_of(ladder, sweep.rows[ladder.row].configuration.block, sweep.knee_tolerance);
  }
  if (std::optional<Challenge>& challenge = sweep.challenge) {
    challenge->won =
        sweep.step_at(challenge->step).counts() &&
        !ties_with(challenge->step_time, challenge->row_time) &&
        challenge->step_time.median * (1 + sweep.knee_tolerance) < challenge->row_time.median;
  }
}

std::optional<StepIndex> challenger(const Sweep& sweep, const std::vector<Ladder>& ladders) {
  const Timing& best =
      ladders.at(0).unlimited ? *ladders[0].unlimited : *sweep.rows[sweep.verdict->best].time;
  // Half the margin that a win takes, since these times are rougher than the challenge's.
  double to_beat = best.median / (1 + std::max(sweep.knee_tolerance / 2, kTieMargin));
  std::optional<StepIndex> found;
  for (std::size_t i = 0; i < ladders.size(); ++i) {
    const Ladder& ladder = ladders[i];
    if (!may_recommend_step(sweep, ladder.row)) continue;
    if (!ladder.verdict || ladder.steps[ladder.verdict->fastest].time->median >= to_beat) continue;
    found = {i, ladder.verdict->fastest};
    to_beat = ladder.steps[found->step].time->median;
  }
  return found;
}

std::optional<StepIndex> winning_step(const Sweep& sweep) {
  return sweep.challenge && sweep.challenge->won ? std::optional(sweep.challenge->step)
                                                 : std::nullopt;
}

std::size_t winning_row(const Sweep& sweep) {
  const std::optional<StepIndex> step = winning_step(sweep);
  return step ? sweep.ladders[step->ladder].row : sweep.verdict->best;
}

bool baseline_wins(const Sweep& sweep) {
  return !winning_step(sweep) && are_twins(sweep, sweep.verdict->best, sweep.baseline);
}

double winning_time_us(const Sweep& sweep) {
  return (winning_step(sweep) ? sweep.challenge->step_time : *sweep.rows[sweep.verdict->best].time)
      .median;
}

std::optional<double> gain_over_baseline(const Sweep& sweep) {
  const std::optional<double> gain = sweep.verdict->speedup;
  if (!gain || !winning_step(sweep)) return gain;
  // The step was timed beside the best row, so only their ratio is known.
  return *gain * sweep.challenge->gain();
}

std::vector<StepIndex> steps_worth_mentioning(const Sweep& sweep) {
  const std::optional<StepIndex> won = winning_step(sweep);
  const std::optional<Timing>& baseline = sweep.rows[sweep.baseline].time;
  std::vector<StepIndex> found;
  for (std::size_t i = 0; i < sweep.ladders.size(); ++i) {
    const Ladder& ladder = sweep.ladders[i];
    if (!may_recommend_step(sweep, ladder.row)) continue;
    const bool recommended = won && won->ladder == i;
    if (!ladder.verdict || !ladder.unlimited || recommended ||
        &ladder == ladder_of(sweep, sweep.verdict->best))
      continue;
    const Timing& time = *ladder.steps[ladder.verdict->fastest].time;
    const auto beats = [&](const Timing& other) {
      return time.median * kWorthMentioning < other.median && time.high < other.low;
    };
    if (beats(*ladder.unlimited) && (!baseline || beats(*baseline)))
      found.push_back({i, ladder.verdict->fastest});
  }
  return found;
}

const Ladder* ladder_of(const Sweep& sweep, std::size_t row) {
  const auto found = std::ranges::find_if(
      sweep.ladders, [&](const Ladder& each) { return are_twins(sweep, each.row, row); });
  return found == sweep.ladders.end() ? nullptr : &*found;
}

}  // namespace launchtune
