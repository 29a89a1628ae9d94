#include "tune/search/gaussian_process.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace launchtune {
namespace {

constexpr double kLeastNoise = 1e-4;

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

std::array<float, GaussianProcess::kTerms> GaussianProcess::distances(std::size_t dimension,
                                                                      std::uint32_t one,
                                                                      std::uint32_t other) const {
  const SearchLevel& a = space_.dimensions[dimension][one];
  const SearchLevel& b = space_.dimensions[dimension][other];
  return {one != other ? 1.0F : 0.0F, std::abs(a.position - b.position),
          a.power_of_two != b.power_of_two ? 1.0F : 0.0F};
}

const Eigen::VectorXf& GaussianProcess::factors(std::size_t dimension, std::uint32_t level) {
  Eigen::VectorXf& row = factors_[dimension][level];
  if (row.size() > 0) return row;

  row.resize(std::ssize(points_));
  for (Eigen::Index i = 0; i < row.size(); ++i) {
    const std::array<float, kTerms> terms =
        distances(dimension, level, space_.level(points_[i], dimension));
    double distance = 0;
    for (std::size_t term = 0; term < kTerms; ++term)
      distance += weights_[dimension][term].value * terms[term];
    row[i] = std::exp(static_cast<float>(-distance));
  }
  return row;
}

const Eigen::VectorXf& GaussianProcess::correlations(std::size_t point) {
  scratch_.setOnes(std::ssize(points_));
  for (std::size_t d = 0; d < weights_.size(); ++d)
    scratch_.array() *= factors(d, space_.level(point, d)).array();
  return scratch_;
}

void GaussianProcess::factorise() {
  const Eigen::Index count = std::ssize(points_);
  kernel_.resize(count, count);
  for (Eigen::Index i = 0; i < count; ++i) kernel_.col(i) = correlations(points_[i]).cast<double>();
  kernel_.diagonal().array() += noise_.value + kLeastNoise;
  whitener_ = kernel_.llt().matrixL().solve(Eigen::MatrixXd::Identity(count, count));
}

/// The values are for the first of the points, whose whitener is the top left corner of the whole
/// one.
GaussianProcess::Regression GaussianProcess::regress(const std::vector<double>& values) const {
  const Eigen::Map<const Eigen::VectorXd> given(values.data(), std::ssize(values));
  const auto whitener = whitener_.topLeftCorner(given.size(), given.size());

  // The plain mean rises as the search finds good points, which keeps unknown regions attractive.
  Regression fitted{given.mean()};
  const Eigen::VectorXd centred = given.array() - fitted.mean;
  const Eigen::VectorXd white = whitener * centred;
  const Eigen::VectorXd coefficients = whitener.transpose() * white;
  fitted.variance += white.squaredNorm() / static_cast<double>(given.size());
  fitted.coefficients = coefficients.cast<float>();
  return fitted;
}

void GaussianProcess::fit(std::vector<std::size_t> points, const std::vector<double>& values,
                          const std::vector<double>& passed) {
  points_ = std::move(points);
  for (std::size_t d = 0; d < factors_.size(); ++d)
    factors_[d].assign(space_.dimensions[d].size(), {});
  factorise();
  value_ = regress(values);
  chance_ = regress(passed);
}

void GaussianProcess::learn() {
  const Eigen::VectorXd coefficients = value_.coefficients.cast<double>();
  const Eigen::Index count = coefficients.size();
  const auto whitener = whitener_.topLeftCorner(count, count);
  // Twice the log likelihood's gradient with respect to the kernel matrix.
  Eigen::MatrixXd slopes = coefficients * coefficients.transpose() / value_.variance;
  slopes.noalias() -= whitener.transpose() * whitener;

  std::vector<std::array<double, kTerms>> gradients(weights_.size());
  for (std::size_t d = 0; d < weights_.size(); ++d) {
    for (Eigen::Index i = 0; i < count; ++i) {
      for (Eigen::Index j = 0; j < i; ++j) {
        const std::array<float, kTerms> terms =
            distances(d, space_.level(points_[i], d), space_.level(points_[j], d));
        for (std::size_t term = 0; term < kTerms; ++term)
          gradients[d][term] -= slopes(j, i) * kernel_(j, i) * terms[term];
      }
    }
  }

  noise_.climb(slopes.trace() / 2);
  for (std::size_t d = 0; d < weights_.size(); ++d) {
    for (std::size_t term = 0; term < kTerms; ++term) weights_[d][term].climb(gradients[d][term]);
  }
}

GaussianProcess::Glance GaussianProcess::glance(std::size_t point) {
  const Eigen::VectorXf& row = correlations(point);
  const auto at = [&](const Regression& fitted) {
    return fitted.mean + fitted.coefficients.dot(row.head(fitted.coefficients.size()));
  };
  const double nearest = row.maxCoeff();
  return {at(value_),
          std::sqrt(value_.variance * (1 - nearest * nearest / (1 + noise_.value + kLeastNoise))),
          at(chance_)};
}

double GaussianProcess::deviation(std::size_t point) {
  const Eigen::VectorXd row = correlations(point).cast<double>();
  const Eigen::VectorXd white = whitener_.triangularView<Eigen::Lower>() * row;
  const double unexplained = 1 - white.squaredNorm();
  return std::sqrt(value_.variance * std::max(unexplained, 1e-9));
}

}  // namespace launchtune
