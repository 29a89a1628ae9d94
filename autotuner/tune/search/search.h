#pragma once

#include "tune/search/strategy.h"

namespace launchtune {

/// What a search runs on: a GPU, or a recorded space.
class Evaluator {
 public:
  struct Begun {
    std::size_t point = 0;
    bool compiles = false;  ///< It needs code that no earlier point did.
  };

  virtual ~Evaluator() = default;
  [[nodiscard]] virtual bool has_budget() = 0;
  /// Starts on the proposed point, or on another untried one that must come first.
  virtual Begun begin(std::size_t proposed) = 0;
  /// Waits for the oldest point under way, and returns its time, or nothing if it failed.
  virtual std::optional<double> finish() = 0;
};

/// Evaluates points until the budget or the space ends, with up to `width` of them compiling.
/// Results are taken in the order in which they were begun, so the choices do not depend on which
/// compiler finishes first.
void search(Strategy& strategy, Evaluator& evaluator, std::size_t width);

}  // namespace launchtune
