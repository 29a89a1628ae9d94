#include "results/analysis/scaling.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "results/analysis/clearance.h"
#include "results/analysis/curve.h"
#include "results/analysis/ranking.h"
#include "results/analysis/residency.h"

namespace launchtune {
namespace {

std::optional<Compromise> find_compromise(const Run& run, const std::vector<std::size_t>& sweeps) {
  std::map<Configuration, Compromise> by_configuration;
  for (std::size_t place = 0; place < sweeps.size(); ++place) {
    const Sweep& sweep = run.sweeps[sweeps[place]];
    const double fastest = sweep.rows[sweep.verdict->fastest].time->median;
    for (const std::size_t index : cleared_rows(sweep)) {
      const Row& row = sweep.rows[index];
      Compromise& each = by_configuration[row.configuration];
      if (each.rows.size() != place) continue;  // it failed at an earlier size
      each.rows.push_back(index);
      if (const double ratio = row.time->median / fastest; place == 0 || ratio > each.worst_ratio) {
        each.worst_ratio = ratio;
        each.worst_sweep = sweeps[place];
      }
    }
  }
  std::vector<Compromise> everywhere;
  for (auto& entry : by_configuration) {
    if (entry.second.rows.size() == sweeps.size()) everywhere.push_back(std::move(entry.second));
  }
  if (everywhere.empty()) return std::nullopt;

  const double least = std::ranges::min(everywhere, {}, &Compromise::worst_ratio).worst_ratio;
  const Sweep& first = run.sweeps[sweeps[0]];
  return std::ranges::min(everywhere, {}, [&](const Compromise& each) {
    return std::make_tuple(
        each.worst_ratio >= least * (1 + kTieMargin), each.rows[0] != first.baseline,
        first.rows[each.rows[0]].configuration.limits_registers(), each.worst_ratio);
  });
}

std::vector<CurvePoint> points_of(const Run& run, const Scaling& scaling) {
  std::vector<CurvePoint> points;
  for (std::size_t place = 0; place < scaling.sweeps.size(); ++place) {
    const Sweep& sweep = run.sweeps[scaling.sweeps[place]];
    CurvePoint point{scaling.sweeps[place],
                     scaling.compromise ? scaling.compromise->rows[place] : sweep.verdict->best};
    const Row& row = sweep.rows[point.row];
    point.us = row.time->median;
    if (run.environment.sms > 0 && row.residency->blocks_per_sm > 0) {
      point.waves = waves_of(row, row.residency->blocks_per_sm, *run.environment.sms);
    }
    points.push_back(point);
  }
  return points;
}

}  // namespace

std::vector<Scaling> find_scaling(const Run& run) {
  std::vector<Scaling> all;
  for (std::size_t i = 0; i < run.sweeps.size(); ++i) {
    if (!run.sweeps[i].verdict) continue;
    auto found = std::ranges::find(all, run.sweeps[i].kernel, &Scaling::kernel);
    if (found == all.end()) found = all.insert(all.end(), {run.sweeps[i].kernel});
    found->sweeps.push_back(i);
  }
  std::erase_if(all, [](const Scaling& scaling) { return scaling.sweeps.size() < 2; });
  for (Scaling& scaling : all) {
    scaling.compromise = find_compromise(run, scaling.sweeps);
    scaling.curves = make_curves(run, points_of(run, scaling));
  }
  return all;
}

std::vector<std::string> scaling_warnings(const Run& run) {
  std::vector<std::string> warnings;
  for (const Scaling& scaling : find_scaling(run)) {
    const auto card = [&](std::size_t sweep) { return run.sweeps[sweep].gpu_uuid; };
    if (std::ranges::count(scaling.sweeps, card(scaling.sweeps[0]), card) <
        std::ssize(scaling.sweeps)) {
      warnings.push_back(
          fmt::format("The sizes of {} were timed on different cards. Each is ranked on its own "
                      "card, but its curve across sizes also shows how the cards differ.",
                      scaling.kernel));
    }
    for (const Curve& curve : scaling.curves) {
      if (!curve.stagnant) continue;
      const CurvePoint& first = curve.points.front();
      const CurvePoint& last = curve.points.back();
      const bool underfull = last.waves && *last.waves < 1 && last.waves > first.waves;
      warnings.push_back(
          fmt::format("The time of {} does not grow with its work: from {} to {}, the work ({}) "
                      "grows {:.0f}x and the time {:.2f}x. {}",
                      scaling.kernel, to_text(run.sweeps[first.sweep].problem),
                      to_text(run.sweeps[last.sweep].problem), curve.work_name,
                      last.work / first.work, last.us / first.us,
                      underfull ? "Even the largest size does not fill the GPU; add larger ones."
                                : "Check that the size reaches the kernel, and that the compiler "
                                  "has not removed the work."));
    }
  }
  return warnings;
}

std::optional<std::string> empty_launch_warning(double best_us, double empty_launch_us) {
  // A kernel that only reads its arguments and returns is already a little slower than one with no
  // body.
  if (best_us > empty_launch_us * 1.1) return std::nullopt;
  return fmt::format(
      "The best time, {:.1f} us, is hardly more than an empty launch of the same grid takes, "
      "{:.1f} us, so the ranking shows the cost of launching. Give each thread or the whole "
      "problem more work, and check that the kernel does any.",
      best_us, empty_launch_us);
}

}  // namespace launchtune
