#include "tune/search/search_space.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace launchtune {
namespace {

constexpr double kLeastSizeThatMatters = 32;

/// Positive values are spaced by their ratios, and others by their ranks.
Dimension dimension_of(const std::vector<double>& rising, SearchSpaceBuilder::Kind kind) {
  Dimension levels(rising.size());
  if (kind == SearchSpaceBuilder::Kind::unordered) return levels;
  for (std::size_t i = 0; i < rising.size(); ++i) {
    const double value = rising[i];
    levels[i].position = static_cast<float>(
        rising[0] > 0 ? std::log(value / rising[0]) / std::log(rising.back() / rising[0])
                      : static_cast<double>(i) / static_cast<double>(rising.size() - 1));
    if (kind != SearchSpaceBuilder::Kind::size) continue;
    int exponent = 0;
    levels[i].power_of_two = value == 0 || std::frexp(value, &exponent) == 0.5;
    levels[i].odd_size = !levels[i].power_of_two && rising.back() >= kLeastSizeThatMatters;
  }
  return levels;
}

}  // namespace

int SearchSpace::odd_sizes(std::size_t point) const {
  int count = 0;
  for (std::size_t d = 0; d < dimensions.size(); ++d)
    count += dimensions[d][level(point, d)].odd_size ? 1 : 0;
  return count;
}

void SearchSpaceBuilder::add(const std::vector<double>& values, Kind kind) {
  space_.size = values.size();
  const std::set<double> distinct(values.begin(), values.end());
  if (distinct.size() < 2) return;
  const std::vector<double> rising(distinct.begin(), distinct.end());
  space_.dimensions.push_back(dimension_of(rising, kind));
  std::vector<std::uint32_t>& column = columns_.emplace_back();
  for (const double value : values)
    column.push_back(
        static_cast<std::uint32_t>(std::ranges::lower_bound(rising, value) - rising.begin()));
}

SearchSpace SearchSpaceBuilder::finish() const {
  SearchSpace space = space_;
  for (std::size_t point = 0; point < space.size; ++point) {
    for (const std::vector<std::uint32_t>& column : columns_) space.levels.push_back(column[point]);
  }
  return space;
}

}  // namespace launchtune
