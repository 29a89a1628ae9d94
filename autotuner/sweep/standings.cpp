#include "sweep/standings.h"

#include <algorithm>
#include <map>

#include "analysis/ranking.h"

namespace launchtune {
namespace {

/// A level whose best is within this factor of the overall best could hold the knee, so its rows race each other.
constexpr double kNearLevel = 1.15;
constexpr std::size_t kSamplesForLevel = 3;

const Standing& leader_of(const std::vector<Standing>& standings) {
  return *std::ranges::min_element(standings, {}, &Standing::median);
}

std::map<double, double> best_at_levels(const std::vector<Standing>& standings) {
  std::map<double, double> best;
  for (const Standing& each : standings) {
    double& least = best.try_emplace(each.occupancy, each.median).first->second;
    least = std::min(least, each.median);
  }
  return best;
}

/// How far a row's fastest sample must lie above a target before the row is given up.
double margin(std::size_t samples, double spread) {
  const double floor = samples == 1 ? 0.10 : samples == 2 ? 0.02 : 0.01;
  return 1 + floor + spread;
}

template <class Keep>
std::vector<std::size_t> places_where(const std::vector<Standing>& standings, Keep keep) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < standings.size(); ++i) {
    if (keep(standings[i])) places.push_back(i);
  }
  return places;
}

}  // namespace

Standing standing_of(const std::vector<double>& times, double spread) {
  return {times.size(), std::ranges::min(times), median(times), median_interval(times, spread)};
}

std::vector<std::size_t> still_racing(const std::vector<Standing>& standings, double spread, std::size_t min_samples) {
  if (standings.empty()) return {};
  const double best = leader_of(standings).median;
  const double best_rough = std::ranges::min(standings, {}, &Standing::rough).rough;
  const std::map<double, double> levels = best_at_levels(standings);
  return places_where(standings, [&](const Standing& row) {
    if (row.samples < min_samples) return true;
    if (row.samples >= kFewestForOwnInterval) return false;
    const double factor = margin(row.samples, spread);
    if (row.least <= best * factor) return true;
    // One sample may be an outlier, so the checked launch must agree that the row is out.
    if (row.samples == 1 && row.rough <= best_rough * factor) return true;
    const double level = levels.at(row.occupancy);
    if (level > best * kNearLevel) return row.samples < 2 && row.median == level;
    return row.samples < kSamplesForLevel && row.least <= level * margin(row.samples + 1, spread);
  });
}

std::vector<std::size_t> choose_finalists(const std::vector<Standing>& standings) {
  if (standings.empty()) return {};
  const Standing& leader = leader_of(standings);
  const std::map<double, double> levels = best_at_levels(standings);
  return places_where(standings, [&](const Standing& row) {
    return row.interval.low <= leader.interval.high * (1 + 2 * kTieMargin) ||
           (row.median == levels.at(row.occupancy) && row.median <= leader.median * kNearLevel);
  });
}

std::vector<std::size_t> undecided(const std::vector<Standing>& finalists) {
  if (finalists.empty()) return {};
  const Standing& leader = leader_of(finalists);
  const double factor = 1 + kTieMargin;
  std::vector<std::size_t> open = places_where(finalists, [&](const Standing& row) {
    return &row == &leader ||
           (row.interval.low <= leader.interval.high * factor && row.interval.high >= leader.interval.low * factor);
  });
  if (open.size() == 1 && leader.interval.high < leader.interval.low * factor) open.clear();
  return open;
}

}  // namespace launchtune
