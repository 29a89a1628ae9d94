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

  struct Finished {
    std::size_t point = 0;
    std::optional<double> time;  ///< Nothing if it failed.
  };

  virtual ~Evaluator() = default;
  [[nodiscard]] virtual bool has_budget() = 0;
  /// Starts on the proposed point, or on another untried one that must come first.
  virtual Begun begin(std::size_t proposed) = 0;
  /// Waits for one of the points under way. Nothing ends the search, and gives them all up.
  virtual std::optional<Finished> finish() = 0;
};

/// Evaluates points until the budget or the space ends, with up to `width` of them compiling.
void search(Strategy& strategy, Evaluator& evaluator, std::size_t width);

}  // namespace launchtune
