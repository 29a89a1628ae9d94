#include "base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace launchtune {
namespace {

/// The most samples that can be cut from each end while the rest still bracket the median with 95%
/// confidence. The count of samples below the true median is binomial with p = 1/2, so each tail
/// may hold 2.5%.
std::size_t samples_to_cut(std::size_t count) {
  const auto n = static_cast<double>(count);
  double log_term = -n * std::log(2.0);
  double tail = std::exp(log_term);
  for (std::size_t cut = 0;; ++cut) {
    const auto k = static_cast<double>(cut);
    log_term += std::log((n - k) / (k + 1));
    tail += std::exp(log_term);
    if (tail > 0.025) return cut;
  }
}

}  // namespace

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values.at(below), values.at(above), place - static_cast<double>(below));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double middle_mean(std::vector<double> values) {
  std::ranges::sort(values);
  const auto cut = std::ssize(values) / 4;
  return std::accumulate(values.begin() + cut, values.end() - cut, 0.0) /
         static_cast<double>(std::ssize(values) - 2 * cut);
}

std::vector<double> without_outliers(std::vector<double> values, double least_gap) {
  std::ranges::sort(values, {},
                    [middle = median(values)](double value) { return std::abs(value - middle); });
  for (std::size_t kept = values.size() / 2 + 1; kept < values.size(); ++kept) {
    // Two or three values often lie close together by chance.
    const double ranges = kept == 2 ? 50 : kept == 3 ? 15 : 4;
    const auto [low, high] = std::ranges::minmax(std::span(values).first(kept));
    const double gap = std::max(values[kept] - high, low - values[kept]);
    if (gap > std::max(least_gap, ranges * (high - low))) values.resize(kept);
  }
  return values;
}

Interval median_interval(std::vector<double> samples, double pooled_spread) {
  std::ranges::sort(samples);
  if (samples.size() < kFewestForOwnInterval) {
    const double middle = median(samples);
    return {std::min(samples.front(), middle / (1 + pooled_spread)),
            std::max(samples.back(), middle * (1 + pooled_spread))};
  }
  const std::size_t cut = samples_to_cut(samples.size());
  return {samples[cut], samples[samples.size() - 1 - cut]};
}

std::vector<bool> slow_rounds(const std::vector<std::vector<double>>& series) {
  std::vector<bool> slow(series.empty() ? 0 : series[0].size());
  if (series.size() < 2 || slow.size() < 2) return slow;
  std::vector<std::vector<double>> relative(slow.size());
  for (const std::vector<double>& samples : series) {
    const double usual = quantile(samples, 0.25);
    for (std::size_t round = 0; round < slow.size(); ++round)
      relative[round].push_back(samples.at(round) / usual);
  }
  std::vector<double> levels;
  std::vector<double> jumps;
  for (const std::vector<double>& round : relative) {
    levels.push_back(series.size() == 2 ? std::ranges::min(round) : median(round));
    if (levels.size() > 1) jumps.push_back(std::abs(levels.back() - levels[levels.size() - 2]));
  }
  // The typical jump between neighbours measures the levels' own noise, and a lasting step hardly
  // adds to it.
  constexpr double kSmallestStep = 0.003;
  const double limit = quantile(levels, 0.25) + kSmallestStep + 3 * median(jumps);
  for (std::size_t round = 0; round < slow.size(); ++round) slow[round] = levels[round] > limit;
  return slow;
}

void SpreadPool::add(const std::vector<double>& series) {
  for (std::size_t i = 1; i < series.size(); ++i) {
    const auto [less, more] = std::minmax(series[i - 1], series[i]);
    if (less > 0) differences_.push_back(more / less - 1);
  }
}

double SpreadPool::spread() const {
  if (differences_.empty()) return 0;
  constexpr std::size_t kFewestForQuantile = 40;
  return quantile(differences_, differences_.size() < kFewestForQuantile ? 1.0 : 0.975);
}

}  // namespace launchtune
