#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/gpu_limits.h"

namespace launchtune {

/// The limits of an architecture such as sm_90 or sm_90a, with no GPU at hand. Throws InputError
/// for an unknown one.
GpuLimits limits_of_architecture(std::string_view name, const Location& where);

/// "sm_90".
std::string architecture_name(const GpuLimits& limits);

/// 90, 9.0 and compute_90 as "sm_90". A suffix such as the one in sm_90a is kept.
std::string normal_architecture_name(std::string_view name);

/// Whether limits_of_architecture knows this GPU's.
bool is_in_table(const GpuLimits& gpu);

/// Whether a cubin for `name` runs on this GPU.
bool runs_on(std::string_view name, const GpuLimits& gpu, const Location& where);

}  // namespace launchtune
