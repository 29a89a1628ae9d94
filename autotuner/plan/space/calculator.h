#pragma once

// All that the occupancy model can say of one launch.

#include <optional>
#include <string>
#include <vector>

#include "plan/space/occupancy.h"

namespace launchtune {

struct Question {
  GpuLimits gpu;
  KernelNeeds kernel;
  Dim3 block{1, 1, 1};
  std::int64_t dynamic_shared_bytes = 0;
  std::optional<Dim3> grid;

  [[nodiscard]] std::int64_t shared_bytes() const {
    return kernel.static_shared_bytes + dynamic_shared_bytes;
  }
};

/// A value of one resource at which occupancy is another, with all else unchanged.
struct Neighbour {
  std::int64_t value = 0;
  int blocks_per_sm = 0;
  double occupancy = 0;
};

/// The nearest values with a higher and a lower occupancy, where this resource alone can bring that
/// about.
struct Neighbours {
  std::optional<Neighbour> up;
  std::optional<Neighbour> down;
};

/// The most that a block of this size may use while this many are resident.
struct Level {
  int blocks_per_sm = 0;
  double occupancy = 0;
  int registers = 0;  ///< For each thread.
  std::int64_t shared_bytes = 0;
  std::int64_t shared_bytes_per_thread = 0;
};

struct Waves {
  double count = 0;
  std::int64_t blocks_per_wave = 0;
  double last_fill = 0;  ///< The fraction of the last wave's places that are taken.
};

struct Calculation {
  std::optional<std::string> obstacle;  ///< Why it cannot launch. No block is resident then.
  Residency residency;
  Allocation allocation;
  int warps_per_sm = 0;
  double register_share = 0;  ///< Of an SM's, for all resident blocks.
  double shared_share = 0;
  Neighbours registers;
  Neighbours shared_bytes;  ///< Static and dynamic together.
  Neighbours threads;       ///< In whole warps.
  std::vector<Level> levels;
  std::optional<Waves> waves;  ///< It takes a grid and the GPU's count of SMs.
};

/// The block must pass shape_obstacle.
Calculation calculate(const Question& question);

}  // namespace launchtune
