#pragma once

#include "base/dim3.h"

namespace launchtune {

/// How a grid is started. By default, it is an ordinary launch.
struct LaunchMode {
  Dim3 cluster{1, 1, 1};  ///< In blocks.
  bool cooperative = false;
  /// The kernel has __block_size__, so the driver takes its grid as a number of clusters.
  /// Everywhere else, a grid counts blocks.
  bool grid_counts_clusters = false;

  [[nodiscard]] bool is_clustered() const { return volume(cluster) > 1; }
  bool operator==(const LaunchMode&) const = default;
};

/// What a context has until its program calls cudaDeviceSetLimit.
constexpr std::int64_t kDefaultStackBytes = 1 << 10;
constexpr std::int64_t kDefaultHeapBytes = 8 << 20;

/// Of a thread's stack, and of the heap that a kernel's malloc and new take from.
struct ContextLimits {
  std::int64_t stack_bytes = kDefaultStackBytes;
  std::int64_t heap_bytes = kDefaultHeapBytes;
};

}  // namespace launchtune
