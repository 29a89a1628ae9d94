// The parts of a launch that both the worker and the injected library exchange.
#pragma once

#include <nlohmann/json.hpp>

#include "base/launch_mode.h"
#include "base/texture.h"

namespace launchtune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchMode, cluster, cooperative, grid_counts_clusters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ContextLimits, stack_bytes, heap_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Texture, handle, is_surface, layout, scalar, channels, size,
                                   pitch, array_flags, address_modes, interpolates, flags, border)

}  // namespace launchtune
