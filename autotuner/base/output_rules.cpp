#include "base/output_rules.h"

#include <algorithm>
#include <cmath>

#include "base/elements.h"

namespace launchtune {

bool finite_parts_agree(const ValueProfile& own, const ValueProfile& reference,
                        Tolerance tolerance) {
  if (own.finite == 0 || reference.finite == 0) return true;
  const auto hidden = [](const ValueProfile& side) {
    return 4 * static_cast<double>(side.values - side.finite) * side.largest();
  };
  return values_match(own.sum, reference.sum,
                      {tolerance.absolute + hidden(own) + hidden(reference), tolerance.relative});
}

std::optional<double> unordered_error(std::vector<double> values, std::vector<double> expected,
                                      Tolerance tolerance) {
  const auto is_not_a_number = [](double value) { return std::isnan(value); };
  const std::size_t own_nans = std::erase_if(values, is_not_a_number);
  const std::size_t expected_nans = std::erase_if(expected, is_not_a_number);
  if (own_nans != expected_nans || values.size() != expected.size()) return HUGE_VAL;
  std::ranges::sort(values);
  std::ranges::sort(expected);
  std::optional<double> error;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values_match(values[i], expected[i], tolerance))
      error = std::max(error.value_or(0), std::abs(values[i] - expected[i]));
  }
  return error;
}

bool could_share_distribution(const ValueProfile& one, const ValueProfile& other) {
  if (one.finite != other.finite || one.finite == 0) return false;
  const auto count = static_cast<double>(one.finite);
  const double root_mean_square = std::sqrt(other.square_sum / count);
  const double standard_error = root_mean_square * std::sqrt(2 / count);
  // A few values are mostly averages themselves, and then the standard error would excuse anything.
  const double allowed =
      std::min(0.01 * root_mean_square + 4 * standard_error, 0.1 * root_mean_square);
  return std::abs(one.sum - other.sum) / count <= allowed &&
         std::abs(std::sqrt(one.square_sum / count) - root_mean_square) <= allowed;
}

}  // namespace launchtune
