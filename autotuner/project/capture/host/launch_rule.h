// How a kernel's grid, shared memory, arguments and macros follow its block.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "project/capture/injected/wire.h"

namespace launchtune {

/// A field of one of a draft's arguments, by their places.
using FieldPlace = std::pair<std::size_t, std::size_t>;

/// Its strings are a config's expressions.
struct LaunchRule {
  /// Along each axis, the grid is the size over the divisor, rounded up. An axis with no divisor
  /// keeps its blocks.
  std::array<std::string, 3> divisors;
  std::array<std::string, 3> sizes;
  std::vector<std::pair<std::string, std::int64_t>> problem;
  std::string shared_bytes;
  std::map<FieldPlace, std::string> arguments;
  std::vector<std::string> macros;  ///< Such as "TILE={block.x}".
  std::string entry;                ///< If its template arguments follow the block.
  std::string description;

  // What the experiments have shown.
  bool is_shown = false;
  bool takes_any_grid = false;
  std::vector<int> clusters;
  std::string why_one_block;
};

inline std::size_t dimensions_of(const Dim3& size) { return size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1; }

/// The value of one of a rule's divisors.
std::int64_t divisor_for(const std::string& divisor, const Dim3& block);

/// The usual ways in which a grid follows a block, the likeliest first. Each gives this launch for
/// its own block, and has enough shared memory for any a + b * threads.
std::vector<LaunchRule> grid_rules(const SeenLaunch& launch);

/// The ways in which shared bytes may follow a block.
struct SharedRules {
  std::string fixed;
  std::string proportional;
  /// With a part of each kind. One that the program's other launches fit comes first.
  std::vector<std::string> mixed;
};
SharedRules shared_rules(const SeenLaunch& launch, const std::vector<SeenLaunch>& others);

}  // namespace launchtune
