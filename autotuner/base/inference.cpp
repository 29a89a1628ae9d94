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
  return {mean, std::max(squares / (count - 1), least_deviation * least_deviation) / count,
          count - 1};
}

double student_tail(double t, double degrees_of_freedom) {
  constexpr double kAsGoodAsNormal = 1000;
  if (degrees_of_freedom > kAsGoodAsNormal) return std::erfc(t / std::numbers::sqrt2) / 2;
  // With t = sqrt(freedom) / tan(angle), the density is sin(angle)^(freedom - 1) on a finite range:
  // Simpson's rule.
  constexpr int kSlices = 512;
  const double width = std::atan2(std::sqrt(degrees_of_freedom), std::abs(t)) / kSlices;
  double sum = 0;
  for (int i = 0; i <= kSlices; ++i) {
    const int weight = i == 0 || i == kSlices ? 1 : 2 + 2 * (i % 2);
    sum += weight * std::pow(std::sin(i * width), degrees_of_freedom - 1);
  }
  const double tail = sum * width / 3 / std::beta(degrees_of_freedom / 2, 0.5);
  return t < 0 ? 1 - tail : tail;
}

double student_quantile(double chance, double degrees_of_freedom) {
  double low = 0;
  double high = 1;
  while (student_tail(high, degrees_of_freedom) > chance) high *= 2;
  while (high - low > 1e-6 * high) {
    const double middle = (low + high) / 2;
    (student_tail(middle, degrees_of_freedom) > chance ? low : high) = middle;
  }
  return high;
}

Estimate welch_difference(const Estimate& before, const Estimate& after) {
  const double variance = before.variance + after.variance;
  const double denominator = before.variance * before.variance / before.degrees_of_freedom +
                             after.variance * after.variance / after.degrees_of_freedom;
  return {after.mean - before.mean, variance,
          denominator > 0 ? variance * variance / denominator : HUGE_VAL};
}

double one_sided_p(const Estimate& gap) {
  return student_tail(gap.mean / std::sqrt(gap.variance), gap.degrees_of_freedom);
}

double margin_of_error(const Estimate& estimate) {
  return student_quantile(0.025, estimate.degrees_of_freedom) * std::sqrt(estimate.variance);
}

std::vector<double> holm_adjust(const std::vector<double>& p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return p_values[i]; });
  std::vector<double> adjusted(p_values.size());
  double so_far = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    so_far = std::max(so_far, p_values[order[place]] * static_cast<double>(order.size() - place));
    adjusted[order[place]] = std::min(so_far, 1.0);
  }
  return adjusted;
}

}  // namespace launchtune
