#include "measure/timer_step.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/statistics.h"

namespace launchtune {
namespace {

/// Half of the smallest difference that a ranking shows.
constexpr double kWantedResolution = 0.0025;
constexpr std::size_t kMostReadings = 64;

/// On an RTX 3090 or an A4000, about one reading in seven is off the step. Half of all readings are
/// multiples of twice the step.
bool fits_step(const std::vector<double>& readings, double step) {
  constexpr double kShareOnStep = 0.7;
  constexpr double kRoundingUs = 0.0015;
  std::set<double> multiples;
  double on_step = 0;
  for (const double us : readings) {
    const double multiple = std::round(us / step);
    if (std::abs(us - multiple * step) > kRoundingUs) continue;
    multiples.insert(multiple);
    ++on_step;
  }
  return multiples.size() >= 3 && on_step >= kShareOnStep * static_cast<double>(readings.size());
}

/// Readings that start at random phases have the true time as their mean. Outliers are left out.
double mean_reading(std::vector<double> readings, double step_us) {
  const double middle = median(readings);
  const double reach =
      std::max(2 * step_us, 3 * (quantile(readings, 0.75) - quantile(readings, 0.25)));
  std::erase_if(readings, [&](double us) { return std::abs(us - middle) > reach; });
  const double sum = std::accumulate(readings.begin(), readings.end(), 0.0);
  return std::round(1e3 * sum / static_cast<double>(readings.size())) / 1e3;
}

}  // namespace

double find_timer_step(const std::vector<double>& readings) {
  constexpr double kFinestStepUs = 0.016;
  std::set<double, std::greater<>> differences;
  for (const double one : readings) {
    for (const double other : readings) differences.insert(std::round(1e3 * (one - other)) / 1e3);
  }
  for (const double step : differences) {
    if (step >= kFinestStepUs && fits_step(readings, step)) return step;
  }
  return 0;
}

double resolved_by_one_reading(double step_us) { return step_us / kWantedResolution; }

std::size_t readings_per_sample(double step_us, double us) {
  if (us >= resolved_by_one_reading(step_us)) return 1;
  return static_cast<std::size_t>(
      std::min<double>(std::ceil(resolved_by_one_reading(step_us) / us), kMostReadings));
}

std::vector<double> take_samples(Device& device, const std::vector<Launch>& launches,
                                 double step_us) {
  std::vector<double> samples = device.time(launches);

  // A launch that one reading does not resolve is timed again.
  std::vector<Launch> repeats;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const std::size_t count = readings_per_sample(step_us, samples[i]);
    if (count == 1) continue;
    Launch dithered = launches[i];
    dithered.is_dithered = true;
    repeats.insert(repeats.end(), count, dithered);
    owners.insert(owners.end(), count, i);
  }
  if (repeats.empty()) return samples;

  std::vector<double> readings;
  try {
    readings = device.time(repeats);
  } catch (DeviceLost& lost) {
    if (lost.culprit) lost.culprit = owners.at(*lost.culprit);
    throw;
  }
  for (auto first = owners.begin(); first != owners.end();) {
    const auto last = std::upper_bound(first, owners.end(), *first);
    const auto own = readings.begin() + (first - owners.begin());
    samples[*first] = mean_reading({own, own + (last - first)}, step_us);
    first = last;
  }
  return samples;
}

}  // namespace launchtune
