#pragma once

#include <vector>

#include "plan/spec/expression.h"

namespace launchtune {

/// Names that take their values together: one parameter, or the sides of a block.
struct Factor {
  std::vector<std::size_t> slots;
  std::vector<Value> values;  ///< For each choice, one for each slot.

  [[nodiscard]] std::size_t size() const { return values.size() / slots.size(); }
};

/// The places in the factors' product, with the last varying fastest, at which all conditions hold,
/// in rising order. It stops once it has more than `most`. Throws InputError if a condition cannot
/// be evaluated, or if they prune too late.
std::vector<std::size_t> legal_points(const std::vector<Factor>& factors,
                                      const std::vector<Expression>& conditions,
                                      const Bindings& bindings, std::size_t most);

}  // namespace launchtune
