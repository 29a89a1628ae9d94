#pragma once

#include "gpu/worker/checker.h"

namespace launchtune {

/// Digests the checked outputs that no file vouches for, as the last launch left them, and hashes
/// the pristine inputs.
Outputs digest_outputs(const Buffers& buffers, const Checker& checker, Helpers& helpers);

}  // namespace launchtune
