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

/// A worker that is closer to the others than this is never set aside.
constexpr double kLeastOutlier = 0.03;
/// The same two for ratios, which are far steadier.
constexpr double kLeastRatioDeviation = 0.001;
constexpr double kLeastRatioOutlier = 0.01;

/// One stray worker would widen the bounds until any slowdown fitted within them.
Estimate mean_of_logs(std::vector<double> values, double least_deviation, double least_outlier) {
  for (double& value : values) value = std::log(value);
  return estimate_mean(without_outliers(std::move(values), least_outlier), least_deviation);
}

}  // namespace

Estimate level_across(const std::vector<double>& worker_us) {
  return mean_of_logs(worker_us, kLeastWorkerDeviation, kLeastOutlier);
}

Estimate shift_across(const std::vector<double>& worker_ratios) {
  return mean_of_logs(worker_ratios, kLeastRatioDeviation, kLeastRatioOutlier);
}

const Pairing* pairing_of(const Sweep& before, const Sweep& after) {
  if (!after.shipped) return nullptr;
  const std::vector<Pairing>& pairings = after.shipped->pairings;
  const auto found =
      std::ranges::find(pairings, before.shipped ? before.shipped->code : "", &Pairing::code);
  return found != pairings.end() ? &*found : nullptr;
}

std::optional<Estimate> paired_shift(const Sweep& before, const Sweep& after) {
  const Pairing* pairing = pairing_of(before, after);
  if (pairing == nullptr || pairing->worker_ratios.empty()) return std::nullopt;
  return shift_across(pairing->worker_ratios);
}

Timing timing_across(const std::vector<double>& worker_us, std::vector<double> samples) {
  const double reach = std::exp(margin_of_error(level_across(worker_us)));
  const double middle = median(worker_us);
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
