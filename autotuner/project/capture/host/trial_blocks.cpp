#include "project/capture/host/trial_blocks.h"

#include <algorithm>
#include <bit>
#include <set>

#include "plan/space/occupancy.h"
#include "plan/space/space.h"
#include "project/capture/host/launch_rule.h"

namespace launchtune {
namespace {

std::int64_t power_below(std::int64_t side) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(side - 1)));
}

/// Half and twice the block divide whatever it divides, or are divided by it.
std::vector<Dim3> flat_trials(std::int64_t own) {
  const bool halves = own % (2 * std::int64_t{kWarpSize}) == 0;
  const std::int64_t smaller = halves ? own / 2 : power_below(own);
  const std::int64_t larger = own % kWarpSize == 0
                                  ? std::min<std::int64_t>(2 * own, kMostThreadsPerBlock)
                                  : std::max<std::int64_t>(2 * smaller, kWarpSize);
  if (smaller < kWarpSize) return {{larger, 1, 1}, {2 * larger, 1, 1}};
  if (larger == own) return {{smaller, 1, 1}, {smaller / 2, 1, 1}};
  return {{smaller, 1, 1}, {larger, 1, 1}};
}

/// Every side that is longer than 1, times numerator / denominator.
Dim3 scaled(Dim3 block, std::int64_t numerator, std::int64_t denominator) {
  for (std::int64_t& side : block) side = side > 1 ? side * numerator / denominator : 1;
  return block;
}

bool can_be_a_block(const Dim3& block) {
  return volume(block) > 0 && !shape_obstacle(block, {1, 1, 1});
}

}  // namespace

std::vector<Dim3> trial_blocks(const Dim3& own) {
  if (dimensions_of(own) == 1) return flat_trials(own[0]);
  std::set<Dim3> blocks{scaled(own, 1, 2), scaled(own, 2, 1)};
  for (std::size_t axis = 0; axis < dimensions_of(own); ++axis) {
    for (const std::int64_t side : {own.at(axis) / 2, own.at(axis) * 2}) {
      Dim3 block = own;
      block.at(axis) = side;
      blocks.insert(block);
    }
  }
  std::erase_if(blocks, std::not_fn(can_be_a_block));
  return {blocks.begin(), blocks.end()};
}

std::vector<Dim3> blocks_to_sweep(const Dim3& own, const std::vector<Dim3>& passed,
                                  bool only_powers_of_two) {
  const std::size_t sides = dimensions_of(own);
  std::array<bool, 3> is_free{};
  for (const Dim3& block : passed) {
    const auto differs = [&](std::size_t axis) { return block.at(axis) != own.at(axis) ? 1 : 0; };
    for (std::size_t axis = 0; axis < 3 && differs(0) + differs(1) + differs(2) == 1; ++axis)
      is_free.at(axis) = is_free.at(axis) || differs(axis) == 1;
  }
  const auto free_sides = static_cast<std::size_t>(std::ranges::count(is_free, true));
  if (free_sides == sides && (sides > 1 || !only_powers_of_two)) return {};

  std::set<Dim3> blocks(passed.begin(), passed.end());
  blocks.insert(own);
  for (Dim3 block : automatic_blocks(sides)) {
    if (!std::has_single_bit(static_cast<std::uint64_t>(volume(block)))) continue;
    for (std::size_t axis = 0; axis < 3; ++axis)
      block.at(axis) = is_free.at(axis) ? block.at(axis) : own.at(axis);
    if (volume(block) >= kWarpSize) blocks.insert(block);
  }
  if (free_sides == 0) blocks.insert({scaled(own, 1, 4), scaled(own, 4, 1)});
  std::erase_if(blocks, std::not_fn(can_be_a_block));
  return {blocks.begin(), blocks.end()};
}

}  // namespace launchtune
