#include "results/analysis/residency.h"

#include <algorithm>
#include <cmath>

#include "results/analysis/knee.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"

namespace launchtune {

double waves_of(const Row& row, int blocks_per_sm, int sms) {
  double blocks = 1;
  for (const std::int64_t size : row.grid) blocks *= static_cast<double>(size);
  return blocks / blocks_per_sm / sms;
}

double resident_occupancy(const Row& row, int sms) {
  const Residency& fit = *row.residency;
  if (sms <= 0 || fit.blocks_per_sm <= 0) return fit.occupancy;
  return fit.occupancy * std::min(1.0, std::ceil(waves_of(row, 1, sms)) / fit.blocks_per_sm);
}

std::optional<double> grid_ceiling(const Sweep& sweep, int sms) {
  double most = 0;
  for (const Row& row : sweep.rows) {
    if (row.status == Status::ok) most = std::max(most, resident_occupancy(row, sms));
  }
  const bool is_held = most <= sweep.verdict->knee_occupancy &&
                       most < sweep.rows[frontier(sweep).back()].residency->occupancy;
  return is_held ? std::optional(most) : std::nullopt;
}

const Ladder* deciding_ladder(const Sweep& sweep) {
  const std::optional<StepIndex> won = winning_step(sweep);
  const Ladder* own = won ? &sweep.ladders[won->ladder] : ladder_of(sweep, sweep.verdict->best);
  if (own != nullptr && own->verdict) return own;
  const Row& best = sweep.rows[sweep.verdict->best];
  const auto other = std::ranges::find_if(sweep.ladders, [&](const Ladder& each) {
    return each.verdict && sweep.rows[each.row].resources->code_hash == best.resources->code_hash;
  });
  return other != sweep.ladders.end() ? &*other : nullptr;
}

const Row* fastest_with_more(const Sweep& sweep, const Row& row, double occupancy, int sms) {
  for (const std::size_t index : rows_by_time(sweep)) {
    const Row& other = sweep.rows[index];
    if (other.resources->registers < row.resources->registers &&
        resident_occupancy(other, sms) > occupancy)
      return &other;
  }
  return nullptr;
}

}  // namespace launchtune
