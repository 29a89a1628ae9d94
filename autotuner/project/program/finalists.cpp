#include "project/program/finalists.h"

#include <algorithm>

#include "project/program/swap_rule.h"
#include "results/analysis/clearance.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

/// A row that loses by this little alone may still win among the program's other kernels.
constexpr double kHopefulRatio = 1.02;

Finalist finalist_from(const Sweep& sweep, std::size_t index) {
  const Row& row = sweep.rows[index];
  Finalist finalist{{row.configuration.block, row.configuration.maxnreg},
                    index,
                    sweep.rows[sweep.baseline].time->median / row.time->median};
  if (row.configuration.waves) finalist.change.grid_x = row.grid[0];
  return finalist;
}

Finalist finalist_from(const Sweep& sweep, StepIndex step) {
  const Ladder& ladder = sweep.ladders[step.ladder];
  Finalist finalist = finalist_from(sweep, ladder.row);
  finalist.change.least_shared_bytes = sweep.step_at(step).dynamic_shared_bytes;
  finalist.change.carveout_percent = ladder.carveout_percent;
  finalist.speedup_alone =
      sweep.rows[sweep.baseline].time->median / sweep.challenge->step_time.median;
  return finalist;
}

}  // namespace

std::vector<Finalist> choose_finalists(const Sweep& sweep, std::size_t most, bool can_compile) {
  const Row& baseline = sweep.rows[sweep.baseline];
  if (!sweep.verdict || !baseline.time) return {};
  std::vector<std::size_t> rows = cleared_rows(sweep);
  std::erase_if(rows, [&](std::size_t index) {
    const Row& row = sweep.rows[index];
    return row.same_as || row.configuration.cluster || are_twins(sweep, index, sweep.baseline) ||
           row.time->median > kHopefulRatio * baseline.time->median;
  });

  std::vector<std::size_t> chosen;
  const auto add_fastest = [&](const std::function<bool(const Row&)>& fits) {
    const auto found = std::ranges::find_if(rows, [&](auto row) { return fits(sweep.rows[row]); });
    if (found != rows.end() && std::ranges::count(chosen, *found) == 0) chosen.push_back(*found);
  };
  const auto is_new_in = [&](auto part) {
    return [&, part](const Row& row) {
      return std::ranges::none_of(
          chosen, [&](std::size_t other) { return part(sweep.rows[other]) == part(row); });
    };
  };
  add_fastest([](const Row&) { return true; });
  add_fastest([&](const Row& row) { return have_same_shape(row, baseline); });
  add_fastest([](const Row& row) { return !row.configuration.maxnreg; });
  for (std::size_t round = 0; round < most; ++round) {
    add_fastest(is_new_in([](const Row& row) { return row.configuration.shape(); }));
    add_fastest(is_new_in([](const Row& row) { return row.resources->code_hash; }));
  }

  std::vector<Finalist> finalists;
  const std::optional<StepIndex> step = winning_step(sweep);
  if (step && can_compile && !sweep.rows[sweep.ladders[step->ladder].row].configuration.cluster)
    finalists.push_back(finalist_from(sweep, *step));
  for (const std::size_t row : chosen) finalists.push_back(finalist_from(sweep, row));
  finalists.resize(std::min(finalists.size(), most));
  return finalists;
}

void check_on_second(const Sweep& first, const Sweep& second, bool is_by_rule, Contest& contest) {
  const Row& own = second.rows[second.baseline];
  for (Finalist& finalist : contest.finalists) {
    if (!finalist.stands()) continue;
    const Configuration& tuned = first.rows[finalist.row].configuration;
    Configuration capped = own.configuration;
    capped.maxnreg = tuned.maxnreg;
    // A launch that the rule does not cover gets the cap alone.
    std::vector<Configuration> needed;
    if (is_by_rule) needed.push_back(tuned);
    if (!is_by_rule || has_weak_check(second)) needed.push_back(capped);
    for (const Configuration& wanted : needed) {
      const std::optional<std::size_t> row = find_row(second, wanted);
      if (row && second.rows[*row].status == Status::ok) continue;
      finalist.why_dropped = "it fails on another of the kernel's launches";
      if (row && !second.rows[*row].reason.empty())
        finalist.why_dropped += ": " + second.rows[*row].reason;
    }
  }
  SwapRule& rule = contest.swap.rule;
  if (!is_by_rule || has_weak_check(second) || own.grid == rule.grids[0]) return;
  rule.grids.push_back(own.grid);
  rule.covers_other_grids = true;
}

}  // namespace launchtune
