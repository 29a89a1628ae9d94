// Points a launch at copies of its buffers.
#pragma once

#include <vector>

#include "gpu/worker/buffers.h"

namespace launchtune {

struct Relocation {
  AddressRange from;
  CUdeviceptr to = 0;
};

/// A registration may declare part of an allocation, and its kernel may then read the rest.
bool can_relocate(const LiveBuffer& buffer);

/// The launch with each pointer in its arguments and symbols moved. Stored pointers still lead to
/// the buffers themselves.
Launch relocated(Launch launch, const Buffers& buffers, const std::vector<Relocation>& moves);

}  // namespace launchtune
