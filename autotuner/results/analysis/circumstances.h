// Whether two runs were measured alike, and well enough, for their times to be compared.
#pragma once

#include "base/error.h"
#include "results/analysis/comparison.h"

namespace launchtune {

/// Adds warnings and faults to a comparison whose pairs are judged. Throws InputError at `next_at`
/// for another GPU model or cache policy that the options do not allow.
void check_circumstances(Comparison& comparison, const Location& next_at,
                         const CompareOptions& options);

}  // namespace launchtune
