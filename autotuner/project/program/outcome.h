// A contest's outcome, in words.
#pragma once

#include "project/program/contest.h"
#include "project/program/source_places.h"

namespace launchtune {

/// Fills in whether the kernel is changed and why, its edits and its swap. `limit` says what could
/// not be varied, if anything.
void describe_outcome(const Contest& contest, const Sweep& sweep, const KernelPlaces& places,
                      const std::string& limit, TunedKernel& kernel);

}  // namespace launchtune
