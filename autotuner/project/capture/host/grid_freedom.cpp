#include "project/capture/host/grid_freedom.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "plan/compile/ptx_uses.h"

namespace launchtune {
namespace {

/// How long a launch in a small grid may take.
constexpr double kSmallGridUs = 50'000;
/// About what a GPU runs at once. A grid that is larger still is no faster.
constexpr std::int64_t kBlocksAtOnce = 1024;

bool all_are_right(const std::vector<Launch>& launches, Experiments& experiments,
                   std::uint64_t fewest_values = 0) {
  const Experiments::Audited audited = experiments.audit(launches);
  return !audited.is_weak && audited.values >= fewest_values &&
         std::ranges::count(audited.passed, false) == 0;
}

}  // namespace

// A grid with blocks to spare also passes when it is cut, but only at this size. So the small grid
// is as small as time allows, and the kernel must be seen to loop.
bool takes_any_grid(const Draft& draft, const LaunchRule& rule, Experiments& experiments) {
  const Snapshot& snapshot = draft.snapshot;
  if (std::ranges::any_of(rule.arguments,
                          [](const auto& each) { return contains(each.second, "grid."); }))
    return false;
  const Launch own = experiments.captured();
  const std::int64_t step = own.mode.cluster[0];
  const auto at_once = static_cast<double>(std::min(own.grid[0], kBlocksAtOnce));
  const auto affordable =
      static_cast<std::int64_t>(std::ceil(at_once * experiments.captured_us() / kSmallGridUs));

  Launch small = own;
  small.grid[0] =
      (std::max<std::int64_t>(std::min(affordable, own.grid[0] / 8), 1) + step - 1) / step * step;
  if (!experiments.passes(small, at_once / static_cast<double>(small.grid[0]))) return false;
  std::vector<Launch> launches{small};
  if (!own.mode.cooperative) {
    launches.push_back(own);
    launches.back().grid[0] = 2 * own.grid[0] + step;
    if (!experiments.passes(launches.back())) return false;
  }
  if (small.grid == own.grid && !experiments.is_faster(launches.back())) return false;

  const bool reads_grid =
      snapshot.has_ptx &&
      uses_of(read_file(snapshot.folder / kCapturedPtx), snapshot.launch.symbol).reads_grid_size;
  return all_are_right(launches, experiments,
                       reads_grid ? 0 : 4 * volume(small.grid) * volume(small.block));
}

std::vector<int> clusters_that_pass(const Snapshot& snapshot, Experiments& experiments) {
  std::vector<int> lengths;
  const Launch own = experiments.captured();
  if (!own.mode.is_clustered() || snapshot.facts.cluster) return lengths;
  for (const int length : {1, 2, 4, 8}) {
    Launch launch = own;
    launch.mode.cluster[0] = length;
    if (length != own.mode.cluster[0] && own.grid[0] % length == 0 && experiments.passes(launch) &&
        all_are_right({launch}, experiments))
      lengths.push_back(length);
  }
  return lengths;
}

}  // namespace launchtune
