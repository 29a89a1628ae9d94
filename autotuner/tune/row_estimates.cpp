#include "tune/row_estimates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

/// An interval this wide is too vague for the verdict to quote.
constexpr double kVagueRatio = 1.15;
/// How far a row may be behind, beyond the noise, and stay in the race: with one sample or none,
/// two, and three.
constexpr std::array kMargins{0.05, 0.05, 0.025, 0.01};
constexpr std::size_t kSamplesForLevel = 3;

std::map<double, double> best_at_levels(const std::vector<RowEstimate>& estimates,
                                        double RowEstimate::*time) {
  std::map<double, double> best;
  for (const RowEstimate& each : estimates) {
    double& least = best.try_emplace(each.occupancy, each.*time).first->second;
    least = std::min(least, each.*time);
  }
  return best;
}

template <class Keep>
std::vector<std::size_t> places_where(const std::vector<RowEstimate>& estimates, Keep keep) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    if (keep(estimates[i])) places.push_back(i);
  }
  return places;
}

}  // namespace

RowEstimate estimate_row(const Timing& time) {
  return {time.samples.size(), std::ranges::min(time.samples), time.median, {time.low, time.high}};
}

const RowEstimate& leader_of(const std::vector<RowEstimate>& estimates) {
  return *std::ranges::min_element(estimates, {}, &RowEstimate::median);
}

double near_ratio(double knee_tolerance) { return 1 + knee_tolerance + kMargins[0]; }

std::vector<std::size_t> still_racing(const std::vector<RowEstimate>& estimates, double spread,
                                      std::size_t min_samples, double knee_tolerance) {
  if (estimates.empty()) return {};
  const double best = leader_of(estimates).median;
  const double best_rough = std::ranges::min(estimates, {}, &RowEstimate::rough).rough;
  const std::map<double, double> levels = best_at_levels(estimates, &RowEstimate::least);
  return places_where(estimates, [&](const RowEstimate& row) {
    if (row.samples < min_samples) return true;
    if (row.samples >= kMargins.size()) return false;
    // Noise only adds time, so a row is judged by its fastest sample.
    const double factor = 1 + spread + kMargins.at(row.samples);
    if (row.least <= best * factor) return true;
    // One sample may be an outlier, so the checked launch must agree that the row is out.
    if (row.samples == 1 && row.rough <= best_rough * factor) return true;

    const double level = levels.at(row.occupancy);
    if (level <= best * near_ratio(knee_tolerance)) {
      return row.samples < kSamplesForLevel &&
             row.least <= level * (1 + spread + (row.samples == 1 ? 0.02 : 0));
    }
    const bool is_quoted =
        row.occupancy == levels.rbegin()->first;  // the verdict gives the highest level's time
    return row.least == level && row.samples < 2 && (is_quoted || level <= 2 * best);
  });
}

std::vector<std::size_t> choose_finalists(const std::vector<RowEstimate>& estimates,
                                          double knee_tolerance) {
  if (estimates.empty()) return {};
  const RowEstimate& leader = leader_of(estimates);
  const std::map<double, double> levels = best_at_levels(estimates, &RowEstimate::median);
  return places_where(estimates, [&](const RowEstimate& row) {
    if (row.interval.low <= leader.interval.high * (1 + 2 * kTieMargin)) return true;
    const bool is_vague_quote = row.occupancy == levels.rbegin()->first &&
                                row.interval.high > row.interval.low * kVagueRatio;
    return row.median == levels.at(row.occupancy) &&
           (row.median <= leader.median * near_ratio(knee_tolerance) || is_vague_quote);
  });
}

std::vector<std::size_t> doubtful(const std::vector<RowEstimate>& estimates,
                                  double knee_tolerance) {
  if (estimates.empty()) return {};
  const RowEstimate& leader = leader_of(estimates);
  const auto is_within = [&](const RowEstimate& row) {
    return row.median <= leader.median * (1 + knee_tolerance);
  };
  std::optional<double> knee;
  for (const RowEstimate& row : estimates) {
    if (row.saw_last_round && is_within(row)) knee = std::min(knee.value_or(1), row.occupancy);
  }
  return places_where(estimates, [&](const RowEstimate& row) {
    return !row.saw_last_round && (row.interval.low <= leader.interval.high * (1 + kTieMargin) ||
                                   (is_within(row) && row.occupancy < knee));
  });
}

bool tie_is_loose(const std::vector<RowEstimate>& finalists) {
  const auto timing = [](const RowEstimate& row) {
    return Timing{row.median, row.interval.low, row.interval.high};
  };
  const Timing best = timing(leader_of(finalists));
  return std::ranges::any_of(finalists, [&](const RowEstimate& row) {
    return row.median > best.median * (1 + 1.5 * kTieMargin) && ties_with(best, timing(row));
  });
}

std::vector<std::size_t> undecided(const std::vector<RowEstimate>& finalists) {
  if (finalists.empty()) return {};
  const RowEstimate& leader = leader_of(finalists);
  const Interval best = leader.interval;
  const double factor = 1 + kTieMargin;
  const auto is_open = [&](const RowEstimate& row) {
    // As in `ties_with`, the two medians' errors are independent.
    const double margin = std::hypot(row.interval.high - row.median, leader.median - best.low);
    return row.interval.low <= best.high * factor && row.median + margin >= leader.median * factor;
  };
  if (std::ranges::none_of(finalists, is_open)) return {};
  // A row that sat out while the GPU slowed would seem to have gained on the rest.
  return places_where(finalists, [&](const RowEstimate& row) {
    return row.interval.low <= best.high * (factor + kUnseenDrift);
  });
}

}  // namespace launchtune
