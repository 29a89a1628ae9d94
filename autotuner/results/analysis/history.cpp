#include "results/analysis/history.h"

#include <algorithm>
#include <numbers>

#include "base/statistics.h"

namespace launchtune {
namespace {

/// The runs that give the levels before and after a step, and the present level.
constexpr std::size_t kRunsBefore = 7;
constexpr std::size_t kRunsAfter = 5;
constexpr std::size_t kLatestRuns = 3;
/// In standard errors. Every run of a long series is a chance for a false step, so that limit is
/// the higher.
constexpr double kStepSureness = 5;
constexpr double kCreepSureness = 3;

using TrendKey = std::tuple<std::string, Settings, Role, std::string, std::string>;

template <class Take>
void for_each_point(const DatedRun& dated, Take take) {
  for (const Sweep& sweep : dated.run.sweeps) {
    const auto add = [&](Role role, std::size_t row) {
      take(TrendKey{sweep.kernel, sorted(sweep.problem), role, dated.run.environment.gpu,
                    sweep.cache},
           TrendPoint{&dated, {&dated.run, &sweep, row}});
    };
    if (sweep.shipped) {
      add(Role::shipped, sweep.shipped->row);
      continue;
    }
    add(Role::baseline, sweep.baseline);
    add(Role::winner, sweep.verdict ? sweep.verdict->best : sweep.baseline);
  }
}

double median_between(const std::vector<double>& values, std::size_t from, std::size_t to) {
  return median({values.data() + from, values.data() + to});
}

/// Of one run. Neighbours' differences show it, steps or none, once there are enough of them.
double deviation_of(const Trend& trend, const std::vector<double>& levels) {
  if (levels.size() <= kRunsBefore) {
    std::vector<double> own;
    own.reserve(trend.points.size());
    for (const TrendPoint& point : trend.points)
      own.push_back(std::sqrt(point.spot.level().variance));
    return median(own);
  }
  std::vector<double> differences;
  for (std::size_t i = 1; i < levels.size(); ++i)
    differences.push_back(std::abs(levels[i] - levels[i - 1]));
  constexpr double kMedianOfHalfNormal = 0.6745;
  return median(differences) / kMedianOfHalfNormal / std::numbers::sqrt2;
}

/// Of a trend's latest time to a reference, if that run timed both codes.
std::optional<Estimate> shift_since(const TrendPoint& reference, const Trend& trend) {
  if (trend.points.empty()) return std::nullopt;
  const Sweep& before = *reference.spot.sweep;
  const Sweep& after = *trend.points.back().spot.sweep;
  if (before.kernel != after.kernel || sorted(before.problem) != sorted(after.problem))
    return std::nullopt;
  return paired_shift(before, after);
}

void judge_trend(Trend& trend) {
  std::vector<double> levels;
  levels.reserve(trend.points.size());
  for (const TrendPoint& point : trend.points) levels.push_back(std::log(point.us()));
  const double deviation = deviation_of(trend, levels);
  trend.jumps = find_jumps(levels, std::log1p(trend.threshold), deviation);

  if (!trend.pinned) trend.reference = trend.points.front();
  const auto is_since = [&](const TrendPoint& point) {
    return point.from->run.started >= trend.reference.from->run.started;
  };
  // The present level leaves out what came before the last step, or before the reference.
  std::size_t from = levels.size() - std::min(kLatestRuns, levels.size());
  if (!trend.jumps.empty()) from = std::max(from, trend.jumps.back().point);
  while (from + 1 < levels.size() && !is_since(trend.points[from])) ++from;
  double gap = median_between(levels, from, levels.size()) - std::log(trend.reference.us());
  double error = deviation * std::sqrt(1 + 1 / static_cast<double>(levels.size() - from));
  if (const auto paired = trend.pinned ? shift_since(trend.reference, trend) : std::nullopt) {
    trend.is_paired = true;
    gap = paired->mean;
    error = std::sqrt(paired->variance);
  }

  trend.ratio = trend.creep = std::exp(gap);
  for (const Jump& jump : trend.jumps) {
    if (is_since(trend.points[jump.point - 1])) trend.creep /= jump.ratio;
  }
  trend.behind = trend.ratio > 1 + trend.threshold && gap > kCreepSureness * error &&
                 is_since(trend.points.back());
}

}  // namespace

std::vector<Jump> find_jumps(const std::vector<double>& levels, double least, double deviation) {
  const double noise_of_move = std::numbers::sqrt2 * deviation;
  const auto move_at = [&](std::size_t i) { return levels[i] - levels[i - 1]; };
  std::vector<Jump> jumps;
  for (std::size_t i = 1, since = 0; i < levels.size(); ++i) {
    const std::size_t first = std::max(since, i - std::min(i, kRunsBefore));
    // A further step in the same direction ends the new level.
    const double further = std::max(least, kStepSureness * noise_of_move);
    std::size_t end = i + 1;
    while (end < std::min(levels.size(), i + kRunsAfter) &&
           (move_at(i) > 0 ? 1 : -1) * move_at(end) <= further)
      ++end;
    const double before = median_between(levels, first, i);
    const double gap = median_between(levels, i, end) - before;
    const double error = deviation * std::sqrt(1 / static_cast<double>(i - first) +
                                               1 / static_cast<double>(end - i));
    if (std::abs(gap) <= std::max(least, kStepSureness * error)) continue;

    // Creep also moves the medians apart, but never far in one run.
    const bool abrupt =
        move_at(i) / gap > 0.5 && std::abs(move_at(i)) > least - kCreepSureness * noise_of_move;
    // Most runs on each side must agree, or one spike would make a step.
    const auto has_crossed = [&](double level) { return (level - before) / gap > 0.5; };
    const auto has_stayed = [&](double level) { return (level - before) / gap < 0.5; };
    const auto mostly = [&](std::size_t from, std::size_t to, const auto& holds) {
      return 2 * static_cast<std::size_t>(
                     std::count_if(levels.data() + from, levels.data() + to, holds)) >
             to - from;
    };
    if (!abrupt || !mostly(first, i, has_stayed) || !mostly(i, end, has_crossed) ||
        !mostly(i, std::min(i + 2, end), has_crossed))
      continue;
    jumps.push_back({i, std::exp(gap), i + 1 < levels.size()});
    since = i;
  }
  return jumps;
}

std::size_t History::broken() const { return std::ranges::count(trends, true, &Trend::is_broken); }

std::size_t History::behind() const {
  return std::ranges::count_if(
      trends, [](const Trend& trend) { return trend.behind && trend.gated && trend.current; });
}

History trace_history(const std::deque<DatedRun>& runs, const DatedRun* pinned,
                      const Thresholds& thresholds) {
  History history{&runs, pinned};
  std::map<TrendKey, std::size_t> place_of;
  for (const DatedRun& dated : runs) {
    for_each_point(dated, [&](const TrendKey& key, const TrendPoint& point) {
      const auto [place, is_new] = place_of.try_emplace(key, history.trends.size());
      if (is_new) history.trends.push_back({std::get<Role>(key)});
      Trend& trend = history.trends[place->second];
      (point.spot.time() ? trend.points : trend.failures).push_back(point);
      trend.threshold = thresholds.of(*point.spot.sweep);
      trend.current = &dated == &runs.back();
    });
  }
  if (pinned != nullptr) {
    for_each_point(*pinned, [&](const TrendKey& key, const TrendPoint& point) {
      if (!point.spot.time()) return;
      // A paired time holds on another model of GPU too.
      for (const auto& [other, place] : place_of) {
        Trend& trend = history.trends[place];
        if (other != key && !shift_since(point, trend)) continue;
        trend.reference = point;
        trend.pinned = true;
      }
    });
  }
  for (Trend& trend : history.trends) {
    trend.is_broken =
        trend.pinned && !trend.failures.empty() && trend.failures.back().from == &runs.back();
    if (trend.points.empty()) continue;
    judge_trend(trend);
    trend.gated = pinned != nullptr && trend.reference.from->run.started >= pinned->run.started;
  }
  return history;
}

}  // namespace launchtune
