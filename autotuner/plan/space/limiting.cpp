#include "plan/space/limiting.h"

#include <algorithm>
#include <set>

namespace launchtune {
namespace {

std::set<int> counts_below(int top) {
  std::set<int> counts{1, 2, 3, 4, 6, 8, 12, 16, 24, top - std::max(top / 8, 1)};
  if (top <= 8) counts.insert({5, 7});
  std::erase_if(counts, [&](int count) { return count < 1 || count >= top; });
  return counts;
}

/// The static and dynamic bytes with which exactly `count` blocks fill a carve-out, if the driver
/// will keep to it.
///
/// The driver counts the blocks whose own bytes fit in the hint, adds its reserved bytes to each,
/// and widens the carve-out if they then need more. So the hint is the lowest that selects this
/// carve-out, and the blocks are as large as they can be. That is how an H100's and an H200's
/// driver behave; the counter checks it in every run.
std::optional<std::int64_t> bytes_for(const GpuLimits& gpu, std::int64_t hint,
                                      std::int64_t carveout, int count) {
  const std::int64_t unit = shared_granularity(gpu);
  const std::int64_t allocated = carveout / count / unit * unit;
  const std::int64_t own =
      std::min<std::int64_t>(allocated - gpu.reserved_shared_per_block, gpu.shared_per_block);
  if (own <= 0 || carveout / (own + gpu.reserved_shared_per_block) != count || hint / own > count)
    return std::nullopt;
  return own;
}

}  // namespace

Limiting plan_limiting(const GpuLimits& gpu, const KernelNeeds& kernel, const Dim3& block,
                       std::int64_t dynamic_shared_bytes, int top) {
  const std::int64_t needed =
      top * model_allocation(gpu, kernel, block, dynamic_shared_bytes).shared_bytes;
  const auto step = [&](int count, std::int64_t bytes) {
    return Step{count, occupancy_of(gpu, block, count), bytes};
  };
  Limiting best;
  std::int64_t previous = 0;
  for (int percent = 1; percent <= 100; ++percent) {
    const std::int64_t hint = std::int64_t{gpu.shared_per_sm} * percent / 100;
    const std::int64_t carveout = carveout_for(gpu, hint);
    if (std::exchange(previous, carveout) == carveout || carveout < needed) continue;
    Limiting limiting{percent};
    for (const int count : counts_below(top)) {
      if (const auto bytes = bytes_for(gpu, hint, carveout, count)) {
        limiting.steps.push_back(step(count, *bytes - kernel.static_shared_bytes));
      }
    }
    limiting.steps.push_back(step(top, dynamic_shared_bytes));
    if (limiting.steps.size() > best.steps.size()) best = std::move(limiting);
  }
  return best;
}

}  // namespace launchtune
