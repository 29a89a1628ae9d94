#pragma once

#include <deque>
#include <vector>

#include "gpu/worker/buffers.h"

namespace launchtune {

/// Copies of a problem's buffers as they are now, each with unmapped addresses on one side.
class FencedBuffers {
 public:
  FencedBuffers(const Buffers& buffers, const Fence& fence, CUstream stream);

  /// The launch with each pointer in its arguments and symbols moved to the copies. Stored pointers
  /// still lead to the buffers themselves.
  [[nodiscard]] Launch redirect(Launch launch) const;

 private:
  struct Move {
    AddressRange from;
    CUdeviceptr to = 0;
  };

  void redirect(Bytes& bytes) const;

  const Buffers& buffers_;
  std::deque<FixedMemory> memory_;
  std::vector<Move> moves_;
};

}  // namespace launchtune
