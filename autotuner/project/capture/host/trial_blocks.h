// The few blocks that a launch rule is tried on, and the sweep that follows from those that pass.
#pragma once

#include <vector>

#include "base/dim3.h"

namespace launchtune {

/// A smaller and a larger block along each side of this one, and along all sides at once.
std::vector<Dim3> trial_blocks(const Dim3& own);

/// The blocks to sweep, or none for `auto`. A side that passed in no trial keeps its length, and
/// sides that only passed together keep their ratio.
std::vector<Dim3> blocks_to_sweep(const Dim3& own, const std::vector<Dim3>& passed,
                                  bool only_powers_of_two);

}  // namespace launchtune
