#pragma once

// The rules for whole outputs that need no GPU.

#include <optional>
#include <vector>

#include "base/buffer_kinds.h"
#include "base/value_profile.h"

namespace launchtune {

/// For two sets of partial sums whose totals are not finite: whether the finite ones could come
/// from the same terms. A partial sum that is not finite hides its other terms, so each may stand
/// for a few of the largest.
bool finite_parts_agree(const ValueProfile& own, const ValueProfile& reference,
                        Tolerance tolerance);

/// Nothing if the values match in some order. Otherwise the largest error when both are sorted,
/// which is infinite where only one side is finite.
std::optional<double> unordered_error(std::vector<double> values, std::vector<double> expected,
                                      Tolerance tolerance);

/// Whether two outputs have the mean and the spread of two draws from one distribution.
bool could_share_distribution(const ValueProfile& one, const ValueProfile& other);

}  // namespace launchtune
