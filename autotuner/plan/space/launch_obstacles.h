#pragma once

#include <optional>
#include <string>

#include "gpu/protocol/device.h"

namespace launchtune {

/// The need and the limit, if a launch's clusters or its grid do not suit its code, the GPU or the
/// buffers. `own_cluster` is the one that the code fixes.
std::optional<std::string> launch_obstacle(const GpuLimits& gpu, const Launch& launch,
                                           const std::optional<Dim3>& own_cluster,
                                           int blocks_per_sm, const BufferSet& buffer_set);

}  // namespace launchtune
