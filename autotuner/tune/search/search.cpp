#include "tune/search/search.h"

#include <algorithm>
#include <deque>

namespace launchtune {

void search(Strategy& strategy, Evaluator& evaluator, std::size_t width) {
  std::deque<Evaluator::Begun> under_way;
  // A proposal is better for every result that it has seen, so none is made while the oldest is
  // there for the asking.
  const auto has_room = [&] {
    const auto compiling = std::ranges::count(under_way, true, &Evaluator::Begun::compiles);
    return under_way.empty() || (under_way.front().compiles && under_way.size() < 2 * width &&
                                 static_cast<std::size_t>(compiling) < width);
  };
  for (;;) {
    while (has_room() && !strategy.is_exhausted() && evaluator.has_budget()) {
      under_way.push_back(evaluator.begin(strategy.propose()));
      strategy.begin(under_way.back().point);
    }
    if (under_way.empty()) return;
    const std::optional<Evaluator::Finished> finished = evaluator.finish();
    if (!finished) return;
    strategy.finish(finished->point, finished->time);
    under_way.erase(std::ranges::find(under_way, finished->point, &Evaluator::Begun::point));
  }
}

}  // namespace launchtune
