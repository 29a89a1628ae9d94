#include "tune/search/strategy.h"

#include <algorithm>
#include <numeric>

namespace launchtune {

Strategy::Strategy(const SearchSpace& space, std::uint64_t seed)
    : space_(space), random_(seed), untried_(space.size) {
  std::iota(untried_.begin(), untried_.end(), 0);
  place_ = untried_;
}

void Strategy::begin(std::size_t point) {
  const std::size_t last = untried_.back();
  untried_.at(place_.at(point)) = last;
  place_[last] = place_[point];
  place_[point] = space_.size;
  untried_.pop_back();
  begun_.push_back(point);
}

void Strategy::finish(std::size_t point, std::optional<double> time) {
  const auto under_way = begun_.begin() + std::ssize(times_);
  const auto finished = std::find(under_way, begun_.end(), point);
  std::rotate(under_way, finished, finished + 1);
  times_.push_back(time);
}

}  // namespace launchtune
