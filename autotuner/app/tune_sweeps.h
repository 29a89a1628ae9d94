// The part of `tune` that times the captured kernels alone.
#pragma once

#include "app/tune_capture.h"

namespace launchtune {

/// Sweeps the targets that have a config, within about `seconds`, and gives each its finalists.
/// Those have passed on its second launch too, and have their code. Returns the sweeps.
Run sweep_targets(std::deque<TuneTarget>& targets, const TuneOptions& options,
                  const TuneFolder& folder, double seconds, const Feedback& feedback);

}  // namespace launchtune
