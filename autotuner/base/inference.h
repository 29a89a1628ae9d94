#pragma once

// Whether two sets of measurements differ by more than their noise.

#include <cmath>
#include <vector>

namespace launchtune {

/// A mean, and how well it is known.
struct Estimate {
  double mean = 0;
  double variance = 0;                   ///< Of the mean.
  double degrees_of_freedom = HUGE_VAL;  ///< Infinite if the variance is given, and not estimated.
};

/// Of two or more independent values. Their deviation is taken to be at least `least_deviation`,
/// since a few can agree by chance.
Estimate estimate_mean(const std::vector<double>& values, double least_deviation);

/// The chance that Student's t exceeds `t`.
double student_tail(double t, double degrees_of_freedom);

/// The t that is exceeded with this chance, which must be under a half.
double student_quantile(double chance, double degrees_of_freedom);

/// How far `after` lies above `before`, with Welch's degrees of freedom.
Estimate welch_difference(const Estimate& before, const Estimate& after);

/// A one-sided test: the chance of so large a gap if the true one is 0.
double one_sided_p(const Estimate& gap);

/// How far the mean's 95% bounds lie to either side of it.
double margin_of_error(const Estimate& estimate);

/// Holm's adjustment: acting on all results under some level makes a false alarm no likelier than
/// that level.
std::vector<double> holm_adjust(const std::vector<double>& p_values);

}  // namespace launchtune
