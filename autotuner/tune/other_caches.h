// A program's launch finds the cache as the kernel before it left it, which may not be as the sweep
// set it. That matters most to a kernel whose output can stay in L2.
#pragma once

#include "measure/engine.h"

namespace launchtune {

/// For such a kernel, times the recommendation and the baseline together under each of the other
/// cache states. The sweep must have a verdict. `spread` is the race's. Returns false if a row that
/// the verdict or a ladder rests on has failed meanwhile.
bool time_other_caches(Engine& engine, KernelRunner& runner, double spread);

}  // namespace launchtune
