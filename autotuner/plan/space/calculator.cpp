#include "plan/space/calculator.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace launchtune {
namespace {

using Fit = std::function<Residency(std::int64_t)>;

Residency fit_of(const Question& asked) {
  const bool too_large =
      asked.shared_bytes() > asked.gpu.shared_per_block ||
      volume(asked.block) > asked.kernel.max_threads.value_or(kMostThreadsPerBlock);
  return too_large
             ? Residency()
             : model_residency(asked.gpu, asked.kernel, asked.block, asked.dynamic_shared_bytes);
}

Fit by_registers(const Question& question) {
  return [asked = question](std::int64_t registers) mutable {
    asked.kernel.registers = static_cast<int>(registers);
    return fit_of(asked);
  };
}

Fit by_shared_bytes(const Question& question) {
  return [asked = question](std::int64_t bytes) mutable {
    asked.kernel.static_shared_bytes = 0;
    asked.dynamic_shared_bytes = bytes;
    return fit_of(asked);
  };
}

/// The greatest value up to `most` that leaves room for this many blocks, or `least` - 1. More
/// never leaves more room.
std::int64_t most_for(const Fit& fit, int blocks, std::int64_t least, std::int64_t most) {
  std::int64_t fits = least - 1;
  for (std::int64_t too_much = most + 1; too_much - fits > 1;) {
    const std::int64_t middle = fits + (too_much - fits) / 2;
    (fit(middle).blocks_per_sm >= blocks ? fits : too_much) = middle;
  }
  return fits;
}

Neighbour neighbour_at(const Fit& fit, std::int64_t value) {
  const Residency residency = fit(value);
  return {value, residency.blocks_per_sm, residency.occupancy};
}

Neighbours neighbours_of(const Fit& fit, int blocks, std::int64_t least, std::int64_t most) {
  Neighbours found;
  if (const std::int64_t up = most_for(fit, blocks + 1, least, most); up >= least)
    found.up = neighbour_at(fit, up);
  if (const std::int64_t same = most_for(fit, blocks, least, most); same < most)
    found.down = neighbour_at(fit, same + 1);
  return found;
}

/// Occupancy rises and falls with the block's size, so every size is tried, the nearest first.
Neighbours thread_neighbours(Question asked, double occupancy) {
  const std::int64_t own = volume(asked.block);
  std::vector<std::int64_t> sizes;
  for (std::int64_t threads = kWarpSize; threads <= kMostThreadsPerBlock; threads += kWarpSize)
    sizes.push_back(threads);
  std::ranges::stable_sort(sizes, {},
                           [&](std::int64_t threads) { return std::abs(threads - own); });
  Neighbours found;
  for (const std::int64_t threads : sizes) {
    asked.block = {threads, 1, 1};
    const Residency fit = fit_of(asked);
    std::optional<Neighbour>& side = fit.occupancy > occupancy ? found.up : found.down;
    if (!side && fit.occupancy != occupancy && fit.blocks_per_sm > 0)
      side = {threads, fit.blocks_per_sm, fit.occupancy};
  }
  return found;
}

std::vector<Level> levels_of(const Question& question) {
  const Question bare{
      question.gpu, {.registers = 1, .barriers = question.kernel.barriers}, question.block};
  std::vector<Level> levels;
  for (int blocks = fit_of(bare).blocks_per_sm; blocks > 0; --blocks) {
    const std::int64_t shared =
        most_for(by_shared_bytes(bare), blocks, 0, bare.gpu.shared_per_block);
    levels.push_back({blocks, occupancy_of(bare.gpu, bare.block, blocks),
                      static_cast<int>(most_for(by_registers(bare), blocks, 1, kMostCap)), shared,
                      shared / volume(bare.block)});
  }
  return levels;
}

Waves waves_for(const Dim3& grid, std::int64_t blocks_per_wave) {
  const std::int64_t blocks = volume(grid);  // the largest legal grid just fits
  const auto per_wave = static_cast<double>(blocks_per_wave);
  return {static_cast<double>(blocks) / per_wave, blocks_per_wave,
          static_cast<double>((blocks - 1) % blocks_per_wave + 1) / per_wave};
}

}  // namespace

Calculation calculate(const Question& question) {
  const GpuLimits& gpu = question.gpu;
  Calculation result{.obstacle = resource_obstacle(gpu, question.kernel, question.block,
                                                   question.dynamic_shared_bytes)};
  result.residency = fit_of(question);
  const int blocks = result.residency.blocks_per_sm;
  if (blocks > 0)
    result.allocation =
        model_allocation(gpu, question.kernel, question.block, question.dynamic_shared_bytes);
  result.warps_per_sm = static_cast<int>(blocks * warps_in(question.block));
  result.register_share =
      static_cast<double>(blocks * result.allocation.registers) / gpu.registers_per_sm;
  result.shared_share =
      static_cast<double>(blocks * result.allocation.shared_bytes) / gpu.shared_per_sm;
  result.registers = neighbours_of(by_registers(question), blocks, 1, kMostCap);
  result.shared_bytes = neighbours_of(by_shared_bytes(question), blocks, 0, gpu.shared_per_block);
  result.threads = thread_neighbours(question, result.residency.occupancy);
  result.levels = levels_of(question);
  if (question.grid && gpu.sms > 0 && blocks > 0)
    result.waves = waves_for(*question.grid, std::int64_t{blocks} * gpu.sms);
  return result;
}

}  // namespace launchtune
