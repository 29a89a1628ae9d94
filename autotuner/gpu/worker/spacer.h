#pragma once

#include "gpu/protocol/device.h"
#include "gpu/worker/driver.h"

namespace launchtune {

/// Zeros between the __device__ variables of two variants.
///
/// The driver packs small variables side by side. Without a gap, a kernel that reads past a table
/// would find the next variant's table there, and its output would depend on the order of loading.
/// The gap is another copy of a module, since only that is allocated from the same pool.
class Spacer {
 public:
  /// Larger variables get pages of their own.
  static constexpr std::size_t kMostBytes = 1 << 20;

  Spacer(const Module& module, CUstream stream);

 private:
  ModuleHandle module_;
};

}  // namespace launchtune
