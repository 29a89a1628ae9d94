#pragma once

#include "results/analysis/scaling.h"

namespace launchtune {

/// Groups a kernel's points, which have no size and no work yet, into curves, and reads each
/// curve's shape.
std::vector<Curve> make_curves(const Run& run, const std::vector<CurvePoint>& points);

}  // namespace launchtune
