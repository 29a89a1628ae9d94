#pragma once

// A launch for the sizes between those that were measured. docs/export.md gives the rule.

#include <optional>
#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// A row in the sweep of one size.
struct SizedRow {
  const Sweep* sweep = nullptr;
  const Row* row = nullptr;
};

struct SizeRange {
  std::int64_t from = 0;  ///< Both ends belong to it.
  std::int64_t to = 0;
  SizedRow launch;
};

/// A measured size at which the rule was tried without that size's own sweep.
struct LeftOut {
  const Sweep* sweep = nullptr;
  double ratio = 1;  ///< The time of what the rule gives, over that of the fastest with this code.
};

struct RangeRule {
  std::string axis;
  std::vector<SizeRange> ranges;  ///< Rising, from the smallest measured size to the largest.
  std::optional<LeftOut> worst;   ///< It takes three sizes.
};

/// Whether two compiled rows have the same machine code and parameters.
bool is_same_build(const Row& row, const Row& shipped);

/// `shipped` has a row for each size, and only launches with its code and parameters are chosen.
/// Nothing unless the sizes differ in one name, a positive integer, and each has such a launch.
std::optional<RangeRule> find_range_rule(std::vector<SizedRow> shipped);

}  // namespace launchtune
