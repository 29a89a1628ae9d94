#include "results/analysis/timeline.h"

#include <algorithm>

#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

/// The tail begins when occupancy falls for good below this part of its level.
constexpr double kStillFull = 0.9;

double begin_of(const Activity& activity, std::size_t slice) {
  return slice > 0 ? activity.end_us[slice - 1] : 0;
}

/// Over the time of the slices from `from` up to `to`.
double integral(const Activity& activity, const std::vector<double>& values, std::size_t from,
                std::size_t to) {
  double sum = 0;
  for (std::size_t i = from; i < to; ++i)
    sum += values[i] * (activity.end_us[i] - begin_of(activity, i));
  return sum;
}

}  // namespace

Tail tail_of(const Activity& activity) {
  const std::size_t slices = activity.end_us.size();
  std::size_t fullest = slices - 1;
  for (std::size_t i = fullest; i > 0 && activity.end_us[i - 1] > activity.last_start_us; --i) {
    if (activity.occupancy[i - 1] > activity.occupancy[fullest]) fullest = i - 1;
  }
  std::size_t first = slices;
  while (activity.occupancy[first - 1] < kStillFull * activity.occupancy[fullest]) --first;

  const double begin_us = begin_of(activity, first);
  const double whole_us = activity.end_us.back();
  const double tail_us = whole_us - begin_us;
  if (tail_us <= 0) return {.begin_us = begin_us};
  const auto lost_us = [&](const std::vector<double>& values, double level) {
    if (level <= 0) return 0.0;
    return std::max(tail_us - integral(activity, values, first, slices) / level, 0.0);
  };
  // A kernel's last instructions may be slower or quicker than its others. So the loss is held
  // between the time of the idle SMs, which do nothing, and that of all the missing warps.
  const double idle_us = lost_us(activity.busy_sms, activity.busy_sms[fullest]);
  const double most_us = lost_us(activity.occupancy, activity.occupancy[fullest]);
  const double slow_us =
      lost_us(activity.ipc, integral(activity, activity.ipc, 0, first) / begin_us);
  return {begin_us, tail_us / whole_us, std::max(idle_us, std::min(slow_us, most_us)) / whole_us,
          idle_us / tail_us};
}

const Timeline* timeline_of_winner(const Sweep& sweep) {
  return find_for(sweep, sweep.timelines, winning_row(sweep), winning_step(sweep));
}

const Timeline* timeline_of_baseline(const Sweep& sweep) {
  return find_for(sweep, sweep.timelines, sweep.baseline, std::nullopt);
}

}  // namespace launchtune
