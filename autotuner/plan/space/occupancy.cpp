#include "plan/space/occupancy.h"

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/error.h"
#include "plan/space/architecture.h"

namespace launchtune {
namespace {

cudaOccDeviceProp properties_of(const GpuLimits& gpu) {
  cudaOccDeviceProp properties;
  properties.computeMajor = gpu.major;
  properties.computeMinor = gpu.minor;
  properties.maxThreadsPerBlock = kMostThreadsPerBlock;
  properties.maxThreadsPerMultiprocessor = gpu.threads_per_sm;
  properties.regsPerBlock = gpu.registers_per_block;
  properties.regsPerMultiprocessor = gpu.registers_per_sm;
  properties.warpSize = kWarpSize;
  properties.sharedMemPerBlock = kDefaultSharedPerBlock;
  properties.sharedMemPerMultiprocessor = gpu.shared_per_sm;
  properties.numSms = std::max(gpu.sms, 1);
  properties.sharedMemPerBlockOptin = gpu.shared_per_block;
  properties.reservedSharedMemPerBlock = gpu.reserved_shared_per_block;
  return properties;
}

cudaOccFuncAttributes attributes_of(const GpuLimits& gpu, const KernelNeeds& kernel) {
  cudaOccFuncAttributes attributes;
  attributes.maxThreadsPerBlock = static_cast<int>(std::min<std::int64_t>(
      kernel.max_threads.value_or(kMostThreadsPerBlock), kMostThreadsPerBlock));
  attributes.numRegs = kernel.registers;
  attributes.sharedSizeBytes = kernel.static_shared_bytes;
  attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  attributes.maxDynamicSharedSizeBytes =
      std::max<std::int64_t>(gpu.shared_per_block - kernel.static_shared_bytes, 0);
  attributes.numBlockBarriers = kernel.barriers;
  return attributes;
}

void require_known(cudaOccError status, const GpuLimits& gpu) {
  if (status == CUDA_OCC_SUCCESS) return;
  throw EnvironmentError(
      fmt::format("this toolkit's occupancy model does not know {}", architecture_name(gpu)),
      "Build launchtune with a CUDA Toolkit that supports this GPU.");
}

cudaOccResult model(const GpuLimits& gpu, const KernelNeeds& kernel, const Dim3& block,
                    std::int64_t dynamic_shared_bytes,
                    std::optional<int> carveout_percent = std::nullopt) {
  const cudaOccDeviceProp properties = properties_of(gpu);
  const cudaOccFuncAttributes attributes = attributes_of(gpu, kernel);
  cudaOccDeviceState state;
  state.carveoutConfig = carveout_percent.value_or(SHAREDMEM_CARVEOUT_DEFAULT);
  cudaOccResult result{};
  require_known(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &state,
                                                        static_cast<int>(volume(block)),
                                                        dynamic_shared_bytes),
                gpu);
  return result;
}

/// The carve-out that a launch really gets, in percent, when it asks for `percent`.
///
/// The driver counts the blocks whose own bytes fit in the hint, adds its reserved bytes to each,
/// and widens the carve-out to hold them. Neither cuda_occupancy.h nor the driver's own occupancy
/// query knows that, but an H100's achieved occupancy shows it.
int granted_carveout(const GpuLimits& gpu, const KernelNeeds& kernel, const Dim3& block,
                     std::int64_t dynamic_shared_bytes, int percent) {
  const cudaOccResult unlimited = model(gpu, kernel, block, dynamic_shared_bytes);
  const std::int64_t hint = std::int64_t{gpu.shared_per_sm} * percent / 100;
  const std::int64_t own = kernel.static_shared_bytes + dynamic_shared_bytes;
  std::int64_t blocks = unlimited.activeBlocksPerMultiprocessor;
  if (own > 0) blocks = std::min(blocks, std::max<std::int64_t>(hint / own, 1));
  const auto needed = blocks * static_cast<std::int64_t>(unlimited.allocatedSharedMemPerBlock);
  return static_cast<int>(100 * carveout_for(gpu, std::max(hint, needed)) / gpu.shared_per_sm);
}

struct Limiter {
  unsigned bit;
  const char* name;
  int cudaOccResult::*room;
};

constexpr std::array<Limiter, 5> kLimiters{
    {{OCC_LIMIT_WARPS, "warps", &cudaOccResult::blockLimitWarps},
     {OCC_LIMIT_REGISTERS, "registers", &cudaOccResult::blockLimitRegs},
     {OCC_LIMIT_SHARED_MEMORY, "shared_memory", &cudaOccResult::blockLimitSharedMem},
     {OCC_LIMIT_BLOCKS, "blocks", &cudaOccResult::blockLimitBlocks},
     {OCC_LIMIT_BARRIERS, "barriers", &cudaOccResult::blockLimitBarriers}}};

/// The most threads with which a block of this kernel still fits the register file.
int most_threads_by_registers(const GpuLimits& gpu, const KernelNeeds& kernel) {
  int threads = kMostThreadsPerBlock;
  while (threads > kWarpSize &&
         model_residency(gpu, {kernel.registers}, {threads, 1, 1}, 0).blocks_per_sm == 0)
    threads -= kWarpSize;
  return threads;
}

}  // namespace

std::optional<std::string> shape_obstacle(const Dim3& block, const Dim3& grid) {
  if (volume(block) > kMostThreadsPerBlock) {
    return fmt::format("needs {} threads in a block; the limit is {}", volume(block),
                       kMostThreadsPerBlock);
  }
  if (block[2] > 64) return fmt::format("needs block.z = {}; the limit is 64", block[2]);
  constexpr Dim3 kLargestGrid{2147483647, 65535, 65535};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid.at(axis) <= kLargestGrid.at(axis)) continue;
    return fmt::format("needs grid.{} = {}; the limit is {}", "xyz"[axis], grid.at(axis),
                       kLargestGrid.at(axis));
  }
  return std::nullopt;
}

std::optional<std::string> resource_obstacle(const GpuLimits& gpu, const KernelNeeds& kernel,
                                             const Dim3& block, std::int64_t dynamic_shared_bytes) {
  if (kernel.required_block && block != *kernel.required_block) {
    const Dim3& own = *kernel.required_block;
    return fmt::format("the code fixes its block at {}x{}x{}, as __block_size__ does", own[0],
                       own[1], own[2]);
  }
  if (kernel.max_threads && volume(block) > *kernel.max_threads) {
    return fmt::format("needs {} threads in a block; __launch_bounds__ limits it to {}",
                       volume(block), *kernel.max_threads);
  }
  if (const std::int64_t shared = kernel.static_shared_bytes + dynamic_shared_bytes;
      shared > gpu.shared_per_block) {
    return fmt::format("needs {} bytes of shared memory; the limit is {}", shared,
                       gpu.shared_per_block);
  }
  if (model_residency(gpu, kernel, block, dynamic_shared_bytes).blocks_per_sm > 0)
    return std::nullopt;
  return fmt::format(
      "needs {} threads of {} registers; the limit of {} registers for a block allows {} threads",
      volume(block), kernel.registers, gpu.registers_per_block,
      most_threads_by_registers(gpu, kernel));
}

Residency model_residency(const GpuLimits& gpu, const KernelNeeds& kernel, const Dim3& block,
                          std::int64_t dynamic_shared_bytes, std::optional<int> carveout_percent) {
  if (carveout_percent) {
    carveout_percent =
        granted_carveout(gpu, kernel, block, dynamic_shared_bytes, *carveout_percent);
  }
  const cudaOccResult result = model(gpu, kernel, block, dynamic_shared_bytes, carveout_percent);
  Residency residency{result.activeBlocksPerMultiprocessor,
                      occupancy_of(gpu, block, result.activeBlocksPerMultiprocessor)};
  for (const Limiter& limiter : kLimiters) {
    if ((result.limitingFactors & limiter.bit) != 0) residency.limiter.emplace_back(limiter.name);
  }
  // cuda_occupancy.h does not know this limit. A run takes the driver's count of clusters.
  constexpr int kMostBlocksInClusters = 8;
  if (kernel.is_clustered && residency.blocks_per_sm > kMostBlocksInClusters)
    return {kMostBlocksInClusters, occupancy_of(gpu, block, kMostBlocksInClusters), {"blocks"}};
  return residency;
}

Allocation model_allocation(const GpuLimits& gpu, const KernelNeeds& kernel, const Dim3& block,
                            std::int64_t dynamic_shared_bytes) {
  const cudaOccResult result = model(gpu, kernel, block, dynamic_shared_bytes);
  Allocation allocation{result.allocatedRegistersPerBlock,
                        static_cast<std::int64_t>(result.allocatedSharedMemPerBlock)};
  for (const Limiter& limiter : kLimiters) {
    if (result.*limiter.room != INT_MAX)
      allocation.room.emplace_back(limiter.name, result.*limiter.room);
  }
  return allocation;
}

std::int64_t carveout_for(const GpuLimits& gpu, std::int64_t bytes) {
  const cudaOccDeviceProp properties = properties_of(gpu);
  auto size = static_cast<std::size_t>(bytes);
  require_known(cudaOccAlignUpShmemSizeVoltaPlus(&size, &properties), gpu);
  return static_cast<std::int64_t>(size);
}

int shared_granularity(const GpuLimits& gpu) {
  const cudaOccDeviceProp properties = properties_of(gpu);
  int bytes = 0;
  require_known(cudaOccSMemAllocationGranularity(&bytes, &properties), gpu);
  return bytes;
}

double occupancy_of(const GpuLimits& gpu, const Dim3& block, int blocks_per_sm) {
  return static_cast<double>(blocks_per_sm * warps_in(block) * kWarpSize) / gpu.threads_per_sm;
}

std::optional<int> occupancy_api_threads(const GpuLimits& gpu, const KernelNeeds& kernel,
                                         const std::function<std::size_t(int)>& shared_bytes_for) {
  const cudaOccDeviceProp properties = properties_of(gpu);
  const cudaOccFuncAttributes attributes = attributes_of(gpu, kernel);
  const cudaOccDeviceState state;
  int grid = 0;
  int threads = 0;
  require_known(cudaOccMaxPotentialOccupancyBlockSizeVariableSMem(
                    &grid, &threads, &properties, &attributes, &state, shared_bytes_for),
                gpu);
  return threads > 0 ? std::optional(threads) : std::nullopt;
}

std::vector<int> caps_at_occupancy_steps(const GpuLimits& gpu) {
  // Four warps to a block fill an SM's four partitions evenly, so that registers alone set the
  // steps.
  const auto blocks_at = [&](int registers) {
    return model_residency(gpu, {registers}, {4 * kWarpSize, 1, 1}, 0).blocks_per_sm;
  };
  std::vector<int> caps;
  for (int cap = kLeastCap; cap <= kMostCap; ++cap) {
    if (cap == kMostCap || blocks_at(cap + 1) < blocks_at(cap)) caps.push_back(cap);
  }
  return caps;
}

}  // namespace launchtune
