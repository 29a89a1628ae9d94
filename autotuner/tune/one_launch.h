#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// Learns when a row's checked launch can stand as its only sample. That launch finds the cache as
/// the reset of the buffers left it, and no second launch shows whether it was an outlier.
class OneLaunchRule {
 public:
  explicit OneLaunchRule(double knee_tolerance);

  /// For a row that has had its first sample. `checked_us` is its checked launch's time, if that
  /// was another launch.
  void note(const Row& row, double sample_us, std::optional<double> checked_us);
  /// A checked launch that takes longer is far behind, unless it is an outlier. It may be infinite.
  [[nodiscard]] double far_behind_us() const;
  /// A checked launch of this row that takes longer needs no other. It may be infinite.
  [[nodiscard]] double needs_no_other_us(const Row& row) const;

 private:
  /// Rows with the same code, or with the same block and parameters.
  struct Relatives {
    std::size_t count = 0;
    double least_us = HUGE_VAL;
  };

  [[nodiscard]] bool are_all_far(const Relatives& relatives) const;

  double far_ratio_;
  double best_us_ = HUGE_VAL;
  std::vector<double> errors_us_;
  double error_us_ = HUGE_VAL;  ///< By which a checked launch typically misses a sample.
  std::map<std::string, Relatives> by_code_;
  std::map<Configuration, Relatives> by_shape_;
};

}  // namespace launchtune
