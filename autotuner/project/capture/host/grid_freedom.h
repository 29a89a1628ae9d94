// Whether a captured kernel is right in other grids and other clusters.
#pragma once

#include "project/capture/host/experiments.h"

namespace launchtune {

/// As a grid-stride loop is.
bool takes_any_grid(const Draft& draft, const LaunchRule& rule, Experiments& experiments);

/// The lengths along x, other than its own, for a launch that is free to choose its cluster.
std::vector<int> clusters_that_pass(const Snapshot& snapshot, Experiments& experiments);

}  // namespace launchtune
