#include "project/program/outcome.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/names.h"
#include "plan/compile/written_caps.h"
#include "project/program/swap_rule.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

std::string describe_change(const SwapRule& rule, const KernelChange& change) {
  std::vector<std::string> parts;
  if (change.block != rule.block) parts.push_back("block " + describe_block(change.block));
  if (change.grid_x) parts.push_back(fmt::format("grid.x {}", *change.grid_x));
  if (change.maxnreg) parts.push_back(maxnreg_attribute(*change.maxnreg));
  if (change.carveout_percent) parts.emplace_back("fewer resident blocks");
  return join(parts, " with ");
}

std::string launch_edit(const Contest& contest, const KernelChange& change, const Row& row,
                        const Row& baseline) {
  const SwapRule& rule = contest.swap.rule;
  std::string text =
      fmt::format("Launch it with block {} and grid {}, where it has block {} and grid {}",
                  describe_block(change.block), describe_block(row.grid),
                  describe_block(rule.block), describe_block(baseline.grid));
  std::vector<std::string> follows;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string& divisor = rule.axes.at(axis).divisor;
    if (axis == 0 && change.grid_x) {
      follows.push_back(fmt::format("grid.x is {} at any size", *change.grid_x));
    } else if (!divisor.empty() && divisor != fmt::format("block.{}", "xyz"[axis])) {
      follows.push_back(fmt::format("grid.{} is a size over {}", "xyz"[axis], divisor));
    }
  }
  if (row.dynamic_shared_bytes != baseline.dynamic_shared_bytes)
    follows.push_back("the shared bytes are " + rule.shared_bytes);
  for (const auto& [place, expression] : rule.fields) {
    if (expression.empty()) continue;
    follows.push_back(fmt::format("argument {}{} is {}", place.parameter + 1,
                                  place.offset > 0 ? fmt::format(" at byte {}", place.offset) : "",
                                  expression));
  }
  if (!follows.empty()) text += ": " + join(follows, "; ");
  if (contest.has_uncovered_launches)
    text += ". Some launches of other shapes were not verified, and keep their block";
  return text;
}

std::vector<SourceEdit> edits_for(const Contest& contest, const Finalist& winner,
                                  const Sweep& sweep, const KernelPlaces& places) {
  const KernelChange& change = winner.change;
  const Row& row = sweep.rows[winner.row];
  const Row& baseline = sweep.rows[sweep.baseline];
  std::vector<SourceEdit> edits;
  if (change.maxnreg) {
    const std::string cap = maxnreg_attribute(*change.maxnreg);
    const bool is_instance = source_name(contest.swap.symbol).ends_with('>');
    SourceEdit& edit = edits.emplace_back(SourceEdit{
        is_instance ? "Give this instance " + cap : fmt::format("Write {} before its name", cap)});
    if (!places.definition.empty()) edit.places = {places.definition};
    const std::optional<std::size_t> alone =
        find_row(sweep, row.configuration.with_block(baseline.configuration.block));
    if (alone && sweep.rows[*alone].status == Status::unlaunchable)
      edit.text += ". With that, it cannot be launched until its block is changed too";
  }
  if (reshapes(contest.swap.rule, change))
    edits.push_back({launch_edit(contest, change, row, baseline), places.launches});
  if (change.carveout_percent) {
    edits.push_back({fmt::format("Launch it with {} bytes of dynamic shared memory, and set its "
                                 "cudaFuncAttributePreferredSharedMemoryCarveout to {}",
                                 change.least_shared_bytes, *change.carveout_percent),
                     places.launches});
  }
  return edits;
}

}  // namespace

void describe_outcome(const Contest& contest, const Sweep& sweep, const KernelPlaces& places,
                      const std::string& limit, TunedKernel& kernel) {
  constexpr double kWorthReporting = 1.01;
  const SwapRule& rule = contest.swap.rule;
  const std::optional<std::size_t> leader = contest.leader();
  kernel.changed = leader.has_value();
  if (leader) {
    const Finalist& winner = contest.finalists[*leader];
    kernel.reason = fmt::format("{} saved {:.1f}% (+/- {:.1f}%) in the program",
                                describe_change(rule, winner.change),
                                100 * winner.saving_ms.mean / contest.total_ms(),
                                100 * margin_of_error(winner.saving_ms) / contest.total_ms());
    kernel.row = winner.row;
    kernel.edits = edits_for(contest, winner, sweep, places);
    kernel.swap = contest.swap;
    kernel.swap->changes = {winner.change};
  } else if (!sweep.verdict) {
    kernel.reason = "its sweep had no valid configuration";
  } else if (contest.finalists.empty()) {
    kernel.reason = "no other configuration is faster alone";
  } else {
    const Finalist& best = contest.finalists[0];
    kernel.reason = fmt::format("{} has {:.2f}x the speed alone, but {}{}",
                                describe_change(rule, best.change), best.speedup_alone,
                                best.is_unproven ? "that is unproven: " : "", best.why_dropped);
    if (best.is_unproven && best.speedup_alone > kWorthReporting)
      kernel.unproven_speedup = best.speedup_alone;
  }
  if (!limit.empty()) kernel.reason += "; " + limit;
}

}  // namespace launchtune
