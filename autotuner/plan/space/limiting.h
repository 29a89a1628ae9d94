#pragma once

// How to hold a kernel to fewer resident blocks without touching its binary or its block.

#include <vector>

#include "plan/space/occupancy.h"

namespace launchtune {

struct Limiting {
  int carveout_percent = 0;
  std::vector<Step>
      steps;  ///< Rising, and not yet measured. The last is `top` blocks with no padding.
};

/// Steps from one block up to `top`, which must fit: all of them up to 8, and then ever wider
/// apart. Each pads the launch's dynamic shared memory. They share the smallest carve-out that
/// serves the most of them, so that L1 has one size throughout and is as large as it can be.
Limiting plan_limiting(const GpuLimits& gpu, const KernelNeeds& kernel, const Dim3& block,
                       std::int64_t dynamic_shared_bytes, int top);

}  // namespace launchtune
