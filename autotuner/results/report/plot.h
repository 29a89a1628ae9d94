#pragma once

#include <string>

#include "results/run.h"

namespace launchtune {

/// The frontier for a terminal: a bar for each of a few levels of occupancy, as long as that level
/// is fast. It is empty for a sweep with fewer than two levels.
std::string plot_frontier(const Sweep& sweep);

}  // namespace launchtune
