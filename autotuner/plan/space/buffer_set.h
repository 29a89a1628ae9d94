#pragma once

#include <cstdint>
#include <vector>

#include "gpu/protocol/device.h"
#include "plan/space/space.h"

namespace launchtune {

/// The least and the most scalars that any launch of a sweep gives a buffer.
struct CountRange {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

/// The buffers of a sweep, with their files inspected. Throws InputError if they cannot fit this
/// GPU. Those that a registration has `declared` come last, also in `counts`.
BufferSet make_buffer_set(const Space& space, const std::vector<CountRange>& counts,
                          const GpuLimits& gpu, const Survey& declared = {});

}  // namespace launchtune
