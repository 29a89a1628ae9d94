#pragma once

#include <cstdint>

#include "base/dim3.h"

namespace launchtune {

/// What the occupancy model needs to know of a GPU. Sizes are in bytes.
struct GpuLimits {
  int major = 0;
  int minor = 0;
  int threads_per_sm = 0;
  int shared_per_sm = 0;
  int shared_per_block = 0;  ///< After opting in.
  int reserved_shared_per_block = 0;
  int registers_per_sm = 65536;
  int registers_per_block = 65536;
  int sms = 0;                     ///< 0 if unknown.
  std::uint64_t memory_bytes = 0;  ///< 0 if unknown.

  /// 90 for sm_90.
  [[nodiscard]] int architecture() const { return 10 * major + minor; }
};

constexpr int kWarpSize = 32;
constexpr int kMostThreadsPerBlock = 1024;
/// A kernel that wants more must opt in.
constexpr int kDefaultSharedPerBlock = 48 << 10;

inline std::int64_t warps_in(const Dim3& block) {
  return (volume(block) + kWarpSize - 1) / kWarpSize;
}

}  // namespace launchtune
