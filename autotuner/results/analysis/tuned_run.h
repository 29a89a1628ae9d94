#pragma once

#include "results/tuning.h"

namespace launchtune {

/// A tuning's sweeps, each of which now recommends what was chosen in the program. A sweep that
/// lacks the chosen row is left as it is.
Run with_choices(const Tuning& tuning, Run sweeps);

}  // namespace launchtune
