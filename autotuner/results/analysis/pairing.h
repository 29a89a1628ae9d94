#pragma once

#include "results/analysis/comparison.h"

namespace launchtune {

/// The shipped configurations of every sweep that either run has, with only their places and roles
/// filled in.
std::vector<Pair> pair_up(const Run& base, const Run& next, const CompareOptions& options);

}  // namespace launchtune
