#pragma once

#include <cstddef>

#include "measure/measurements.h"

namespace launchtune {

// What was tuned must be what ships. Where NVRTC built a row, nvcc builds it again beside the other
// work.

/// Starts nvcc on the row's variant, if NVRTC built it.
void start_nvcc_build(const SweepPlan& plan, std::size_t row, BuildQueue& queue);

/// Starts nvcc on every variant before the winner is known, if there is a core for each.
void start_nvcc_builds_ahead(const SweepPlan& plan, BuildQueue& queue);

/// Waits for nvcc's builds of the recommended row and the baseline, and warns where their code is
/// not what was timed.
void compare_with_nvcc(const SweepPlan& plan, std::size_t best, Measurements& measured,
                       BuildQueue& queue);

}  // namespace launchtune
