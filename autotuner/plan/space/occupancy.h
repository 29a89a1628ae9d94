#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/dim3.h"
#include "base/gpu_limits.h"
#include "results/run.h"

namespace launchtune {

constexpr int kLeastCap = kCapAxis.least;
constexpr int kMostCap = kCapAxis.most;

/// What a compiled kernel asks of an SM.
struct KernelNeeds {
  int registers = 0;
  std::int64_t static_shared_bytes = 0;
  int barriers = 0;
  std::optional<std::int64_t> max_threads;
  std::optional<Dim3> required_block;
  bool is_clustered = false;
};

/// The need and the limit, if no kernel at all can be launched in this shape.
std::optional<std::string> shape_obstacle(const Dim3& block, const Dim3& grid);

/// The need and the limit, if this kernel cannot be launched with a block that shape_obstacle
/// allows.
std::optional<std::string> resource_obstacle(const GpuLimits& gpu, const KernelNeeds& kernel,
                                             const Dim3& block, std::int64_t dynamic_shared_bytes);

/// Resident blocks and what limits them, by cuda_occupancy.h. No blocks means that it cannot
/// launch.
Residency model_residency(const GpuLimits& gpu, const KernelNeeds& kernel, const Dim3& block,
                          std::int64_t dynamic_shared_bytes,
                          std::optional<int> carveout_percent = std::nullopt);

/// The fraction of an SM's warps that this many blocks occupy.
double occupancy_of(const GpuLimits& gpu, const Dim3& block, int blocks_per_sm);

/// What one block is given, after rounding up, and how many blocks each resource alone has room
/// for.
struct Allocation {
  std::int64_t registers = 0;
  std::int64_t shared_bytes = 0;  ///< With what the driver reserves.
  /// By the limiters' names. A resource that the kernel does not use is left out.
  std::vector<std::pair<std::string, int>> room;
};

Allocation model_allocation(const GpuLimits& gpu, const KernelNeeds& kernel, const Dim3& block,
                            std::int64_t dynamic_shared_bytes);

/// The shared memory that an SM sets aside if it is asked for at least this much. The rest is L1.
std::int64_t carveout_for(const GpuLimits& gpu, std::int64_t bytes);

/// Shared memory is handed out in multiples of this.
int shared_granularity(const GpuLimits& gpu);

/// What cudaOccupancyMaxPotentialBlockSize would answer, given the dynamic shared bytes for a
/// thread count.
std::optional<int> occupancy_api_threads(const GpuLimits& gpu, const KernelNeeds& kernel,
                                         const std::function<std::size_t(int)>& shared_bytes_for);

/// The highest cap at each step of occupancy, in rising order.
std::vector<int> caps_at_occupancy_steps(const GpuLimits& gpu);

}  // namespace launchtune
