// The same buffers on other pages of the GPU's memory. L2 is indexed by physical address, so the
// pages decide which of a kernel's lines evict each other.
#pragma once

#include <map>
#include <random>

#include "gpu/worker/relocation.h"

namespace launchtune {

/// A buffer that the worker allocates gets a new address in each placement. One with a fixed
/// address keeps it, and gets other pages under it. A registration's is copied, unless pointers to
/// it may be stored on the device.
class Placements {
 public:
  Placements(Buffers& buffers, Helpers& helpers) : buffers_(buffers), helpers_(helpers) {}

  /// As Device::add_placements.
  std::size_t add(std::size_t wanted);
  /// Returns whether the buffers have moved. Their contents must then be restored.
  bool enter(std::size_t placement);
  /// The launch with a registration's own pointers moved to the present placement.
  [[nodiscard]] Launch redirect(Launch launch) const;

 private:
  using Rooms = std::map<std::size_t, GuardedMemory>;  ///< By buffer.

  void find_movable();
  Rooms allocate(std::vector<Memory>& gaps);
  [[nodiscard]] std::size_t count() const { return 1 + others_.size(); }

  Buffers& buffers_;
  Helpers& helpers_;
  std::map<std::size_t, CUdeviceptr> first_addresses_;  ///< Of the buffers that get new ones.
  std::vector<Rooms> others_;
  std::size_t present_ = 0;
  std::mt19937_64 random_{std::random_device()()};
};

}  // namespace launchtune
