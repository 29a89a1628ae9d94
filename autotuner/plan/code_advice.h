// What a kernel's own code says about how it must be launched.
#pragma once

#include "plan/compile/ptx_uses.h"
#include "plan/variant.h"

namespace launchtune {

/// Of a variant that is resolved. It runs nvcc's front end, so it is asked only where there is a
/// reason. Nothing for a cubin, or without nvcc.
std::optional<PtxUses> uses_of(const Variant& variant, BuildQueue& queue);

/// The variables that start as zeros, that the config does not set, and that the kernel may read.
std::vector<std::string> unset_variables(const Variant& variant, BuildQueue& queue);

/// For a launch that has faulted: what its code needs and it may lack, with the remedy, or "".
std::string likely_cause_of_fault(const Variant& variant, const Launch& launch,
                                  const ContextLimits& limits, BuildQueue& queue);

}  // namespace launchtune
