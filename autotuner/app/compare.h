#pragma once

#include <memory>

#include "app/setup.h"
#include "results/analysis/comparison.h"

namespace launchtune {

struct CompareInputs {
  fs::path base;
  fs::path next;
  fs::path winners;  ///< Empty for none.
  std::vector<std::string> thresholds;
  CompareOptions rules;  ///< Its thresholds and its winners are replaced by those above.
};

/// A comparison, with the runs that it points into.
struct CompareResult {
  std::unique_ptr<const Run> base;
  std::unique_ptr<const Run> next;
  Comparison comparison;
};

/// Loads two stored runs, and judges the second against the first.
CompareResult compare_stored(const CompareInputs& inputs, const Feedback& feedback);

}  // namespace launchtune
