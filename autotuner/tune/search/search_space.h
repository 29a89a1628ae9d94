#pragma once

#include <cstdint>
#include <vector>

namespace launchtune {

/// One value of a dimension, as a model sees it.
struct SearchLevel {
  float position = 0;  ///< From 0 to 1. All are 0 where the values have no order.
  bool power_of_two = false;
  bool odd_size = false;  ///< No power of two, among values that reach a warp's size.
};

using Dimension = std::vector<SearchLevel>;

/// The legal points of a product of dimensions.
struct SearchSpace {
  std::vector<Dimension> dimensions;
  std::size_t size = 0;
  std::vector<std::uint32_t> levels;  ///< Point by point.

  [[nodiscard]] std::uint32_t level(std::size_t point, std::size_t dimension) const {
    return levels[point * dimensions.size() + dimension];
  }
  /// How many of a point's values are odd sizes.
  [[nodiscard]] int odd_sizes(std::size_t point) const;
};

/// Builds a space a dimension at a time, from each point's value in it. One in which all points
/// agree is left out.
class SearchSpaceBuilder {
 public:
  enum class Kind {
    size,      ///< Such as a block's or a tile's, where powers of two tend to do well.
    ordered,   ///< Any other number.
    unordered  ///< The numbers only tell the values apart.
  };

  void add(const std::vector<double>& values, Kind kind);
  [[nodiscard]] SearchSpace finish() const;

 private:
  SearchSpace space_;
  std::vector<std::vector<std::uint32_t>> columns_;
};

}  // namespace launchtune
