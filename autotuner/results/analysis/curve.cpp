#include "results/analysis/curve.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

namespace launchtune {
namespace {

/// Time counts as flat, or as proportional, while it stays within this factor of being so.
constexpr double kSlack = 1.25;
/// Less growth of the work than this supports no claim about the time.
constexpr double kLeastSpan = 2;

using Measure = std::function<std::optional<double>(const Sweep&)>;

Settings only(const Settings& problem, const std::vector<std::string>& names) {
  Settings kept = problem;
  std::erase_if(kept,
                [&](const auto& entry) { return std::ranges::count(names, entry.first) == 0; });
  return kept;
}

Measure by_name(const std::string& name) {
  return [name](const Sweep& sweep) -> std::optional<double> {
    const Settings found = only(sweep.problem, {name});
    if (found.empty() || std::holds_alternative<std::string>(found[0].second)) return std::nullopt;
    const auto* whole = std::get_if<std::int64_t>(&found[0].second);
    return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(found[0].second);
  };
}

std::optional<double> baseline_threads(const Sweep& sweep) {
  const Row& row = sweep.rows[sweep.baseline];
  double threads = 1;
  for (std::size_t axis = 0; axis < 3; ++axis)
    threads *= static_cast<double>(row.grid.at(axis)) *
               static_cast<double>(row.configuration.block.at(axis));
  return threads;
}

/// The measures of work, the most telling first.
std::vector<std::pair<std::string, Measure>> work_measures() {
  return {{"operations", [](const Sweep& sweep) { return sweep.operations; }},
          {"bytes", [](const Sweep& sweep) { return sweep.bytes; }},
          {"threads", baseline_threads}};
}

std::size_t count_distinct(const Run& run, const std::vector<CurvePoint>& points,
                           const std::vector<std::string>& names) {
  std::set<Settings> distinct;
  for (const CurvePoint& point : points)
    distinct.insert(only(run.sweeps[point.sweep].problem, names));
  return distinct.size();
}

/// The names that vary of their own accord, and do not merely follow those before them.
std::vector<std::string> free_names(const Run& run, const std::vector<CurvePoint>& points) {
  std::vector<std::string> names;
  for (const auto& entry : run.sweeps[points[0].sweep].problem) {
    const std::size_t before = count_distinct(run, points, names);
    names.push_back(entry.first);
    if (count_distinct(run, points, names) == before) names.pop_back();
  }
  return names;
}

/// Sets a member of every point. Returns false, and sets none, unless each has a positive value.
bool assign(const Run& run, std::vector<CurvePoint>& points, double CurvePoint::*member,
            const Measure& measure) {
  const auto value = [&](const CurvePoint& point) {
    return measure(run.sweeps[point.sweep]).value_or(0);
  };
  if (std::ranges::any_of(points, [&](const CurvePoint& point) { return value(point) <= 0; }))
    return false;
  for (CurvePoint& point : points) point.*member = value(point);
  return true;
}

void choose_work(const Run& run, Curve& curve) {
  std::vector<CurvePoint>& points = curve.points;
  for (const auto& [name, measure] : work_measures()) {
    if (!assign(run, points, &CurvePoint::work, measure)) continue;
    curve.work_name = name;
    // Work that the config calls constant is constant. Threads may be so just because the kernel
    // loops.
    const bool rises = std::ranges::is_sorted(points, {}, &CurvePoint::work) &&
                       points.back().work > points[0].work;
    if (rises || (name == "operations") ||
        (name == "bytes" && points.back().us < kSlack * points[0].us))
      return;
  }
  curve.work_name = curve.axis;
  for (CurvePoint& point : points) point.work = point.size;
}

void read_shape(Curve& curve) {
  const std::vector<CurvePoint>& points = curve.points;
  const CurvePoint& first = points.front();
  const CurvePoint& last = points.back();
  const auto near = [](double a, double b) { return a <= b * kSlack && b <= a * kSlack; };

  std::size_t flat = 0;
  while (flat + 1 < points.size() && near(points[flat + 1].us, first.us)) ++flat;
  if (points[flat].work >= kLeastSpan * first.work) curve.flat_until = flat;
  std::size_t linear = points.size() - 1;
  while (linear > curve.flat_until.value_or(0) &&
         near(points[linear - 1].us / points[linear - 1].work, last.us / last.work))
    --linear;
  if (last.work >= kLeastSpan * points[linear].work) curve.linear_from = linear;
  curve.stagnant = last.work >= 2 * kLeastSpan * first.work && last.us < kSlack * first.us;
}

void find_boundaries(Curve& curve) {
  const std::vector<CurvePoint>& points = curve.points;
  for (int waves = 1; waves <= 1 << 20; waves = waves < 4 ? waves + 1 : 2 * waves) {
    for (std::size_t i = 0; i + 1 < points.size(); ++i) {
      const double from = points[i].waves.value_or(0);
      const double to = points[i + 1].waves.value_or(0);
      if (from <= 0 || from >= to || waves < from || waves > to) continue;
      const double part = std::log(waves / from) / std::log(to / from);
      curve.boundaries.push_back(
          {waves, points[i].size * std::pow(points[i + 1].size / points[i].size, part)});
      break;
    }
  }
}

/// A curve along the free name with the most values, for each combination of the others.
std::vector<Curve> along_a_name(const Run& run, std::vector<CurvePoint> points) {
  std::vector<std::string> names = free_names(run, points);
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) {
    return count_distinct(run, points, {name});
  });
  const auto axis = std::ranges::find_if(names, [&](const std::string& name) {
    return assign(run, points, &CurvePoint::size, by_name(name));
  });
  if (axis == names.end()) return {};
  const std::string axis_name = std::move(*axis);
  names.erase(axis);
  std::map<Settings, std::vector<CurvePoint>> groups;
  for (const CurvePoint& point : points)
    groups[only(run.sweeps[point.sweep].problem, names)].push_back(point);
  std::vector<Curve> curves;
  curves.reserve(groups.size());
  for (auto& [fixed, group] : groups)
    curves.push_back({.axis = axis_name, .fixed = fixed, .points = std::move(group)});
  return curves;
}

/// For a list of sizes that forms no grid: one curve along the work itself.
std::optional<Curve> along_the_work(const Run& run, std::vector<CurvePoint> points) {
  for (const auto& [name, measure] : work_measures()) {
    if (!assign(run, points, &CurvePoint::size, measure)) continue;
    std::set<double> sizes;
    for (const CurvePoint& point : points) sizes.insert(point.size);
    if (sizes.size() == points.size()) return Curve{.axis = name, .points = std::move(points)};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Curve> make_curves(const Run& run, const std::vector<CurvePoint>& points) {
  std::vector<Curve> curves = along_a_name(run, points);
  const auto is_lone = [](const Curve& curve) { return curve.points.size() < 2; };
  if (curves.empty() || std::ranges::any_of(curves, is_lone)) {
    if (std::optional<Curve> whole = along_the_work(run, points)) curves = {std::move(*whole)};
  }
  std::erase_if(curves, is_lone);
  for (Curve& curve : curves) {
    std::ranges::stable_sort(curve.points, {}, &CurvePoint::size);
    choose_work(run, curve);
    read_shape(curve);
    find_boundaries(curve);
  }
  return curves;
}

}  // namespace launchtune
