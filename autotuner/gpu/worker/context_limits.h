#pragma once

#include "gpu/protocol/device.h"
#include "gpu/worker/driver.h"

namespace launchtune {

/// Gives the context a buffer set's stack and heap. Throws DeviceLost if it needs another heap, and
/// a kernel has used this one.
void set_limits(const BufferSet& buffer_set);

/// Finds how much of the device heap has been taken and not freed.
class HeapGauge {
 public:
  HeapGauge(std::int64_t heap_bytes, CUstream stream);

  /// Since it was made, in steps of 1/128 of the heap.
  std::int64_t taken_bytes() { return first_room_ - room(); }

 private:
  std::int64_t room();

  CUstream stream_;
  std::uint64_t piece_bytes_;
  ModuleHandle module_;
  CUfunction function_ = nullptr;
  Memory pieces_;
  std::int64_t first_room_ = 0;
};

}  // namespace launchtune
