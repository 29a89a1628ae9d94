#pragma once

#include <deque>
#include <vector>

#include "gpu/worker/relocation.h"

namespace launchtune {

/// Copies of a problem's buffers as they are now, each with unmapped addresses on one side.
class FencedBuffers {
 public:
  FencedBuffers(const Buffers& buffers, const Fence& fence, CUstream stream);

  [[nodiscard]] Launch redirect(Launch launch) const {
    return relocated(std::move(launch), buffers_, moves_);
  }

 private:
  const Buffers& buffers_;
  std::deque<FixedMemory> memory_;
  std::vector<Relocation> moves_;
};

}  // namespace launchtune
