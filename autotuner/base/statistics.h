#pragma once

#include <cstddef>
#include <vector>

namespace launchtune {

struct Interval {
  double low = 0;
  double high = 0;
};

/// The value below which `fraction` of a non-empty list lies, interpolated between neighbours.
double quantile(std::vector<double> values, double fraction);

double median(std::vector<double> values);

/// The mean of the middle half. Like a median it shrugs off outliers, but it does not snap to the
/// values' steps.
double middle_mean(std::vector<double> values);

/// The values without the few that lie far from all the others: further than `least_gap`, and than
/// several times the others' own range. More than half are kept.
std::vector<double> without_outliers(std::vector<double> values, double least_gap);

/// The fewest samples whose own order gives a 95% interval for their median.
constexpr std::size_t kFewestForOwnInterval = 6;

/// Bounds on the true median that hold at least 95% of the time, whatever the distribution of
/// independent samples. With fewer than kFewestForOwnInterval samples their order cannot give that,
/// and the bounds reach at least a factor of 1 + `pooled_spread` to either side of the median.
Interval median_interval(std::vector<double> samples, double pooled_spread);

/// Which rounds were slow for every series at once. Each series has one sample from each round, and
/// it takes two series to tell a slow round from an outlier.
std::vector<bool> slow_rounds(const std::vector<std::vector<double>>& series);

/// Learns how far one sample strays, from series that have more than one.
class SpreadPool {
 public:
  /// Takes repeated timings of one thing.
  void add(const std::vector<double>& series);
  /// The relative difference that 97.5% of neighbouring samples stay within, or the largest seen
  /// among a few. Two samples differ by more than one differs from the truth, so as a bound on the
  /// latter this errs wide.
  [[nodiscard]] double spread() const;

 private:
  std::vector<double> differences_;
};

}  // namespace launchtune
