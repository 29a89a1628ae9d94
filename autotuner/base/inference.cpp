#include "base/inference.h"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace launchtune {

Estimate estimate_mean(const std::vector<double>& values, double least_deviation) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::max(squares / (count - 1), least_deviation * least_deviation) / count, count - 1};
}

double student_tail(double t, double freedom) {
  constexpr double kAsGoodAsNormal = 1000;
  if (freedom > kAsGoodAsNormal) return std::erfc(t / std::numbers::sqrt2) / 2;
  // With t = sqrt(freedom) / tan(angle), the density is sin(angle)^(freedom - 1) on a finite range: Simpson's rule.
  constexpr int kSlices = 512;
  const double width = std::atan2(std::sqrt(freedom), std::abs(t)) / kSlices;
  double sum = 0;
  for (int i = 0; i <= kSlices; ++i) {
    const int weight = i == 0 || i == kSlices ? 1 : 2 + 2 * (i % 2);
    sum += weight * std::pow(std::sin(i * width), freedom - 1);
  }
  const double tail = sum * width / 3 / std::beta(freedom / 2, 0.5);
  return t < 0 ? 1 - tail : tail;
}

double student_limit(double chance, double freedom) {
  double low = 0;
  double high = 1;
  while (student_tail(high, freedom) > chance) high *= 2;
  while (high - low > 1e-6 * high) {
    const double middle = (low + high) / 2;
    (student_tail(middle, freedom) > chance ? low : high) = middle;
  }
  return high;
}

Estimate gap_between(const Estimate& before, const Estimate& after) {
  const double variance = before.variance + after.variance;
  const double doubt =
      before.variance * before.variance / before.freedom + after.variance * after.variance / after.freedom;
  return {after.mean - before.mean, variance, doubt > 0 ? variance * variance / doubt : HUGE_VAL};
}

double chance_of_rise(const Estimate& gap) { return student_tail(gap.mean / std::sqrt(gap.variance), gap.freedom); }

double reach_of(const Estimate& estimate) {
  return student_limit(0.025, estimate.freedom) * std::sqrt(estimate.variance);
}

std::vector<double> allow_for_many(const std::vector<double>& chances) {
  std::vector<std::size_t> order(chances.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return chances[i]; });
  std::vector<double> adjusted(chances.size());
  double so_far = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    so_far = std::max(so_far, chances[order[place]] * static_cast<double>(order.size() - place));
    adjusted[order[place]] = std::min(so_far, 1.0);
  }
  return adjusted;
}

}  // namespace launchtune
