// A pointer into a pool can reach all the rest of it, and a launch mostly touches a little.
#pragma once

#include <functional>

#include "project/capture/host/snapshot.h"

namespace launchtune {

/// Cuts the large regions down to what lies near a parameter's pointer or was changed, provided
/// that `reproduces` then holds. Nothing is mapped where the rest was, so a launch that needs it
/// faults. Returns whether it has cut any.
bool trim_pools(Snapshot& snapshot, const std::function<bool()>& reproduces);

}  // namespace launchtune
