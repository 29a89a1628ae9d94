#pragma once

#include <Eigen/Core>
#include <array>

#include "tune/search/search_space.h"

namespace launchtune {

/// A model of a value over a SearchSpace. Two points' correlation is exp(-distance), where each
/// dimension adds a weight for being different at all, one for how far apart, and one if just one
/// of the two is a power of two.
class GaussianProcess {
 public:
  /// The mean, and a bound on the deviation that costs far less than the deviation.
  struct Glance {
    double mean = 0;
    double most_deviation = 0;
    double chance = 1;  ///< Of passing. It is a regression too, so it may stray past 0 and 1.
  };

  explicit GaussianProcess(const SearchSpace& space);

  /// `values`, and `passed` as 1 or 0, are for the first of `points`. The rest are under way: they
  /// lower the deviation, and leave the mean.
  void fit(std::vector<std::size_t> points, const std::vector<double>& values,
           const std::vector<double>& passed);
  /// Moves the weights one step towards those that best explain the last fit. The next fit uses
  /// them.
  void learn();

  Glance glance(std::size_t point);
  double deviation(std::size_t point);

 private:
  static constexpr std::size_t kTerms = 3;

  /// A positive number with a log-normal prior. Its steps follow only the gradient's sign (Rprop),
  /// so they need no line search.
  struct Weight {
    double prior = 0;
    double value = prior;
    double step = 0.2;
    double last_slope = 0;

    void climb(double gradient);
  };

  struct Regression {
    double mean = 0;
    double variance = 1e-12;
    Eigen::VectorXf coefficients;
  };

  [[nodiscard]] Regression regress(const std::vector<double>& values) const;
  [[nodiscard]] std::array<float, kTerms> distances(std::size_t dimension, std::uint32_t one,
                                                    std::uint32_t other) const;
  const Eigen::VectorXf& factors(std::size_t dimension, std::uint32_t level);
  const Eigen::VectorXf& correlations(std::size_t point);
  void factorise();

  const SearchSpace& space_;
  std::vector<std::array<Weight, kTerms>> weights_;
  Weight noise_{0.01};

  std::vector<std::size_t> points_;
  std::vector<std::vector<Eigen::VectorXf>>
      factors_;  ///< By dimension and level, against each of `points_`.
  Eigen::VectorXf scratch_;
  Eigen::MatrixXd kernel_;    ///< With the noise on its diagonal.
  Eigen::MatrixXd whitener_;  ///< The inverse of its Cholesky factor, so lower triangular.
  Regression value_;
  Regression chance_;
};

}  // namespace launchtune
