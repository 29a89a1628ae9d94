#include "results/report/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "results/analysis/knee.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostBars = 8;
constexpr std::size_t kBarWidth = 40;

/// The ends, the knee and the fastest, and then the fastest level of each eighth of the range that
/// has none yet.
std::set<std::size_t> places_to_show(const Sweep& sweep, const std::vector<std::size_t>& levels) {
  const auto occupancy = [&](std::size_t place) {
    return sweep.rows[levels[place]].residency->occupancy;
  };
  const auto band = [&](std::size_t place) {
    return levels.size() <= kMostBars ? static_cast<double>(place)
                                      : std::ceil(kMostBars * occupancy(place));
  };
  std::vector<std::size_t> by_time(levels.size());
  for (std::size_t place = 0; place < levels.size(); ++place) by_time[place] = place;
  std::ranges::stable_sort(
      by_time, {}, [&](std::size_t place) { return sweep.rows[levels[place]].time->median; });

  std::set<std::size_t> places{0, by_time[0], levels.size() - 1};
  for (const std::size_t place : by_time) {
    if (occupancy(place) == sweep.verdict->knee_occupancy) places.insert(place);
  }
  for (const std::size_t place : by_time) {
    if (std::ranges::none_of(places, [&](std::size_t shown) { return band(shown) == band(place); }))
      places.insert(place);
  }
  return places;
}

}  // namespace

std::string plot_frontier(const Sweep& sweep) {
  const std::vector<std::size_t> levels = frontier(sweep);
  if (!sweep.verdict || levels.size() < 2) return "";
  const double fastest = sweep.rows[sweep.verdict->fastest].time->median;
  std::string text = "occupancy  best time  speed, against the fastest\n";
  for (const std::size_t place : places_to_show(sweep, levels)) {
    const Row& row = sweep.rows[levels[place]];
    const double speed = std::min(fastest / row.time->median, 1.0);
    const auto filled = std::max<std::size_t>(std::lround(speed * kBarWidth), 1);
    text +=
        fmt::format("{:>9}  {:>9}  {:.<{}} {:>4}{}\n", describe_occupancy(row.residency->occupancy),
                    describe_time(row.time->median), std::string(filled, '#'), kBarWidth,
                    describe_occupancy(speed),
                    row.residency->occupancy != sweep.verdict->knee_occupancy ? ""
                    : sweep.is_sample() ? "  knee of the sample"
                                        : "  knee");
  }
  return text;
}

}  // namespace launchtune
