#include "results/analysis/levels.h"

#include <algorithm>
#include <array>

#include "base/statistics.h"

namespace launchtune {
namespace {

/// Medians fall on the timer's ticks, so a few workers often agree exactly.
constexpr double kLeastWorkerDeviation = 0.002;
/// On an H100, times move by up to about 2% from one process to the next.
constexpr double kAssumedWorkerDeviation = 0.01;
constexpr double kDefaultThreshold = 0.03;

Estimate level_across(std::vector<double> worker_us) {
  for (double& us : worker_us) us = std::log(us);
  return estimate_mean(worker_us, kLeastWorkerDeviation);
}

}  // namespace

Timing timing_across(const std::vector<double>& worker_us, std::vector<double> samples) {
  const double reach = std::exp(margin_of_error(level_across(worker_us)));
  const double middle = median(samples);
  const auto in_nanoseconds = [](double us) { return std::round(us * 1e3) / 1e3; };
  return {middle, std::min(in_nanoseconds(middle / reach), middle),
          std::max(in_nanoseconds(middle * reach), middle), true, std::move(samples)};
}

std::string_view name_of(Role role) {
  constexpr std::array kNames{"shipped", "baseline", "winner"};
  return kNames.at(static_cast<std::size_t>(role));
}

Estimate Spot::level() const {
  if (sweep->shipped && sweep->shipped->row == index)
    return level_across(sweep->shipped->worker_us);
  constexpr double kDeviationsInBounds = 2 * 1.96;
  const double own = (time()->high - time()->low) / time()->median / kDeviationsInBounds;
  return {std::log(time()->median), own * own + kAssumedWorkerDeviation * kAssumedWorkerDeviation};
}

double Thresholds::of(const Sweep& sweep) const {
  const auto own = by_kernel.find(sweep.kernel);
  return own != by_kernel.end()
             ? own->second
             : all.value_or(sweep.regression_threshold.value_or(kDefaultThreshold));
}

}  // namespace launchtune
