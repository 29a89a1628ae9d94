#include "tune/search/search.h"

#include <algorithm>
#include <deque>

namespace launchtune {

void search(Strategy& strategy, Evaluator& evaluator, std::size_t width) {
  std::deque<bool> compiles;  // for each point under way
  // A proposal is better for every result that it has seen, so none is made while the oldest is
  // there for the asking.
  const auto has_room = [&] {
    return compiles.empty() ||
           (compiles.front() && compiles.size() < 2 * width &&
            static_cast<std::size_t>(std::ranges::count(compiles, true)) < width);
  };
  for (;;) {
    while (has_room() && !strategy.is_exhausted() && evaluator.has_budget()) {
      const Evaluator::Begun begun = evaluator.begin(strategy.propose());
      strategy.begin(begun.point);
      compiles.push_back(begun.compiles);
    }
    if (compiles.empty()) return;
    strategy.finish(evaluator.finish());
    compiles.pop_front();
  }
}

}  // namespace launchtune
