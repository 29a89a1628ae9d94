#include "project/capture/host/launch_rule.h"

#include <fmt/core.h>

#include <algorithm>

namespace launchtune {
namespace {

LaunchRule rule_over(std::array<std::string, 3> divisors, std::string description,
                     const SeenLaunch& launch) {
  LaunchRule rule{.divisors = std::move(divisors), .description = std::move(description)};
  for (std::size_t axis = 0; axis < 3; ++axis)
    rule.sizes.at(axis) =
        std::to_string(launch.grid.at(axis) * divisor_for(rule.divisors.at(axis), launch.block));
  if (launch.shared_bytes > 0)
    rule.shared_bytes =
        fmt::format("max({}, {})", launch.shared_bytes, shared_rules(launch, {}).proportional);
  return rule;
}

/// "a + b * block.threads", if that goes through this launch and all the others, and they have two
/// block sizes.
std::optional<std::string> fitted_line(const SeenLaunch& launch,
                                       const std::vector<SeenLaunch>& others) {
  const std::int64_t threads = volume(launch.block);
  const auto other = std::ranges::find_if(
      others, [&](const SeenLaunch& each) { return volume(each.block) != threads; });
  if (other == others.end()) return std::nullopt;
  const std::int64_t slope =
      (other->shared_bytes - launch.shared_bytes) / (volume(other->block) - threads);
  const std::int64_t base = launch.shared_bytes - slope * threads;
  const auto is_on_it = [&](const SeenLaunch& each) {
    return each.shared_bytes == base + slope * volume(each.block);
  };
  if (slope <= 0 || base <= 0 || !std::ranges::all_of(others, is_on_it)) return std::nullopt;
  return fmt::format("{} + {} * block.threads", base, slope);
}

}  // namespace

std::int64_t divisor_for(const std::string& divisor, const Dim3& block) {
  if (divisor.empty()) return 1;
  return divisor == "block.threads" ? volume(block) : block.at(divisor.back() - 'x');
}

std::vector<LaunchRule> grid_rules(const SeenLaunch& launch) {
  const std::size_t sides = dimensions_of(launch.block);
  std::vector<LaunchRule> rules;
  const auto add = [&](const char* x, const char* y, const char* z, const char* description) {
    rules.push_back(rule_over({x, y, z}, description, launch));
  };
  add("block.x", sides > 1 ? "block.y" : "", sides > 2 ? "block.z" : "",
      "the number of threads is kept");
  add("", "", "", "the grid is kept");
  if (sides > 1) {
    add("block.y", "", "", "grid.x counts rows over block.y");
    add("block.threads", "", "", "grid.x counts items over the block's threads");
  }
  if (sides > 1 && dimensions_of(launch.grid) > 1) {
    add("", "block.y", "", "only grid.y follows the block");
    add("block.x", "", "", "only grid.x follows the block");
    add("block.y", "block.x", "", "grid.x follows block.y, and grid.y block.x");
  }
  if (sides == 1 && launch.grid[1] > 1) add("", "block.x", "", "grid.y follows block.x");
  if (sides == 1 && launch.grid[2] > 1) add("", "", "block.x", "grid.z follows block.x");
  return rules;
}

SharedRules shared_rules(const SeenLaunch& launch, const std::vector<SeenLaunch>& others) {
  constexpr std::int64_t kWidestHalo = 16;
  const std::int64_t bytes = launch.shared_bytes;
  const std::int64_t threads = volume(launch.block);
  SharedRules rules{std::to_string(bytes),
                    bytes % threads == 0
                        ? fmt::format("{} * block.threads", bytes / threads)
                        : fmt::format("ceil_div({} * block.threads, {})", bytes, threads)};
  if (const auto line = fitted_line(launch, others)) rules.mixed.push_back(*line);
  for (std::int64_t halo = 1; halo <= kWidestHalo && dimensions_of(launch.block) == 2; ++halo) {
    const std::int64_t cells = (launch.block[0] + halo) * (launch.block[1] + halo);
    if (bytes % cells == 0)
      rules.mixed.push_back(
          fmt::format("{0} * (block.x + {1}) * (block.y + {1})", bytes / cells, halo));
  }
  // The steepest first, since it has the least to spare for small blocks.
  for (const std::int64_t each : {32, 16, 12, 8, 4, 2, 1}) {
    if (each * threads < bytes)
      rules.mixed.push_back(fmt::format("{} + {} * block.threads", bytes - each * threads, each));
  }
  return rules;
}

}  // namespace launchtune
