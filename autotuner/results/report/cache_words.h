// What the times under other cache states mean for the recommendation.
#pragma once

#include "results/run.h"

namespace launchtune {

// The sweep must have a verdict.

/// A sentence for each state in which the gain over the baseline is lost.
std::vector<std::string> lost_gains(const Sweep& sweep);
/// Those, or else one with the times that are far from the sweep's, if any are.
std::vector<std::string> cache_sentences(const Sweep& sweep);

}  // namespace launchtune
