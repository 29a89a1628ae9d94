#include "results/analysis/knee.h"

#include <algorithm>
#include <map>

namespace launchtune {

std::vector<std::size_t> frontier(const Sweep& sweep) {
  std::map<double, std::size_t> best_at;
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const Row& row = sweep.rows[i];
    if (row.status != Status::ok) continue;
    std::size_t& best = best_at.try_emplace(row.residency->occupancy, i).first->second;
    if (row.time->median < sweep.rows[best].time->median) best = i;
  }
  std::vector<std::size_t> rows;
  rows.reserve(best_at.size());
  for (const auto& level : best_at) rows.push_back(level.second);
  return rows;
}

bool straddles(const Timing& time, const Timing& best, double factor) {
  return time.low <= best.high * factor && time.high > best.low * factor;
}

Knee find_knee(const Sweep& sweep) {
  const std::vector<std::size_t> levels = frontier(sweep);
  const auto time_of = [&](std::size_t row) -> const Timing& { return *sweep.rows[row].time; };
  const std::size_t best_row =
      std::ranges::min(levels, {}, [&](std::size_t row) { return time_of(row).median; });
  const Timing& best = time_of(best_row);
  const double factor = 1 + sweep.knee_tolerance;
  const auto within = [&](std::size_t row) { return time_of(row).median <= best.median * factor; };
  const std::size_t knee_row = *std::ranges::find_if(levels, within);

  Knee knee;
  knee.occupancy = sweep.rows[knee_row].residency->occupancy;
  knee.is_lowest = knee_row == levels.front();
  if (knee_row == levels.back()) return knee;
  const Timing& top = time_of(levels.back());
  knee.above = within(levels.back()) ? AboveKnee::flat : AboveKnee::hurts;
  knee.borderline = levels.back() != best_row && straddles(top, best, factor);
  return knee;
}

}  // namespace launchtune
