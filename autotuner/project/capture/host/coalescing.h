#pragma once

#include "project/capture/host/snapshot.h"

namespace launchtune {

/// A config has room for some hundreds of buffers, and a batch or a tree may have far more
/// allocations. This joins the closest neighbours among those that no parameter points to, with
/// zeros between. Throws Refusal if too many are left.
void coalesce(Snapshot& snapshot);

}  // namespace launchtune
