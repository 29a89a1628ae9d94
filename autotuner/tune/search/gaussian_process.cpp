#include "tune/search/gaussian_process.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace launchtune {
namespace {

constexpr double kLeastNoise = 1e-4;

/// In separate sums, which the compiler may then vectorise.
template <class A, class B>
A dot(const std::vector<A>& a, const std::vector<B>& b, std::size_t size) {
  std::array<A, 8> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= size; i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < size; ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums.begin(), sums.end(), A{0});
}

void add_scaled(std::vector<double>& sum, double factor, const std::vector<double>& row, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) sum[i] += factor * row[i];
}

}  // namespace

void GaussianProcess::Weight::climb(double gradient) {
  const double slope = gradient * value - std::log(value / prior);
  step = std::clamp(step * (slope * last_slope > 0 ? 1.3 : 0.6), 0.03, 0.5);
  value *= std::exp(slope > 0 ? step : -step);
  last_slope = slope;
}

GaussianProcess::GaussianProcess(const SearchSpace& space)
    : space_(space),
      weights_(space.dimensions.size(), {Weight{0.1}, Weight{0.2}, Weight{0.07}}),
      factors_(weights_.size()) {}

std::array<float, GaussianProcess::kTerms> GaussianProcess::distances(std::size_t dimension, std::uint32_t one,
                                                                      std::uint32_t other) const {
  const SearchLevel& a = space_.dimensions[dimension][one];
  const SearchLevel& b = space_.dimensions[dimension][other];
  return {one != other ? 1.0F : 0.0F, std::abs(a.position - b.position),
          a.power_of_two != b.power_of_two ? 1.0F : 0.0F};
}

const std::vector<float>& GaussianProcess::factors(std::size_t dimension, std::uint32_t level) {
  std::vector<float>& row = factors_[dimension][level];
  for (std::size_t i = row.size(); i < points_.size(); ++i) {
    const std::array<float, kTerms> terms = distances(dimension, level, space_.level(points_[i], dimension));
    double distance = 0;
    for (std::size_t term = 0; term < kTerms; ++term) distance += weights_[dimension][term].value * terms[term];
    row.push_back(std::exp(static_cast<float>(-distance)));
  }
  return row;
}

const std::vector<float>& GaussianProcess::correlations(std::size_t point) {
  scratch_.assign(points_.size(), 1);
  for (std::size_t d = 0; d < weights_.size(); ++d) {
    const std::vector<float>& row = factors(d, space_.level(point, d));
    for (std::size_t i = 0; i < scratch_.size(); ++i) scratch_[i] *= row[i];
  }
  return scratch_;
}

/// Each row of the whitener follows from those above it, so the Cholesky factor itself is never kept.
void GaussianProcess::factorise() {
  kernel_.clear();
  whitener_.clear();
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const std::vector<float>& row = kernel_.emplace_back(correlations(points_[i]));
    std::vector<double> inverse(i + 1);
    double rest = 1 + noise_.value + kLeastNoise;
    for (std::size_t j = 0; j < i; ++j) {
      const double factor = dot(whitener_[j], row, j + 1);
      rest -= factor * factor;
      add_scaled(inverse, -factor, whitener_[j], j + 1);
    }
    inverse[i] = 1;
    const double scale = 1 / std::sqrt(std::max(rest, kLeastNoise));
    for (double& each : inverse) each *= scale;
    whitener_.push_back(std::move(inverse));
  }
}

GaussianProcess::Regression GaussianProcess::regress(std::vector<double> values) const {
  // The plain mean rises as the search finds good points, which keeps unknown regions attractive.
  const auto count = static_cast<double>(values.size());
  Regression fitted{std::accumulate(values.begin(), values.end(), 0.0) / count};
  for (double& value : values) value -= fitted.mean;
  std::vector<double> coefficients(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double white = dot(whitener_[i], values, i + 1);
    fitted.variance += white * white / count;
    add_scaled(coefficients, white, whitener_[i], i + 1);
  }
  for (const double each : coefficients) fitted.coefficients.push_back(static_cast<float>(each));
  return fitted;
}

void GaussianProcess::fit(std::vector<std::size_t> points, const std::vector<double>& values,
                          const std::vector<double>& passed) {
  points_ = std::move(points);
  for (std::size_t d = 0; d < factors_.size(); ++d) factors_[d].assign(space_.dimensions[d].size(), {});
  factorise();
  value_ = regress(values);
  chance_ = regress(passed);
}

void GaussianProcess::learn() {
  const std::size_t count = value_.coefficients.size();
  std::vector<std::array<double, kTerms>> gradients(weights_.size());
  double noise_gradient = 0;
  for (std::size_t i = 0; i < count; ++i) {
    // A row of the log likelihood's gradient with respect to the kernel matrix.
    std::vector<double> slopes(i + 1);
    for (std::size_t j = 0; j <= i; ++j) slopes[j] = value_.coefficients[i] / value_.variance * value_.coefficients[j];
    for (std::size_t below = i; below < count; ++below)
      add_scaled(slopes, -whitener_[below][i], whitener_[below], i + 1);
    noise_gradient += slopes[i] / 2;
    for (std::size_t d = 0; d < weights_.size(); ++d) {
      for (std::size_t j = 0; j < i; ++j) {
        const std::array<float, kTerms> terms = distances(d, space_.level(points_[i], d), space_.level(points_[j], d));
        for (std::size_t term = 0; term < kTerms; ++term) gradients[d][term] -= slopes[j] * kernel_[i][j] * terms[term];
      }
    }
  }
  noise_.climb(noise_gradient);
  for (std::size_t d = 0; d < weights_.size(); ++d) {
    for (std::size_t term = 0; term < kTerms; ++term) weights_[d][term].climb(gradients[d][term]);
  }
}

GaussianProcess::Glance GaussianProcess::glance(std::size_t point) {
  const std::vector<float>& row = correlations(point);
  const auto at = [&](const Regression& fitted) {
    return fitted.mean + dot(fitted.coefficients, row, fitted.coefficients.size());
  };
  const double nearest = std::ranges::max(row);
  return {at(value_), std::sqrt(value_.variance * (1 - nearest * nearest / (1 + noise_.value + kLeastNoise))),
          at(chance_)};
}

double GaussianProcess::deviation(std::size_t point) {
  const std::vector<float>& row = correlations(point);
  double unexplained = 1;
  for (const std::vector<double>& weights : whitener_) unexplained -= std::pow(dot(weights, row, weights.size()), 2);
  return std::sqrt(value_.variance * std::max(unexplained, 1e-9));
}

}  // namespace launchtune
