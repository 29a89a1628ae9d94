#pragma once

#include "project/capture/host/experiments.h"

namespace launchtune {

/// The rule with a name under `problem` for each size, so that an export's launch() takes it. Where
/// an argument is shown to carry a size, the name is that argument's, and gives it its value.
/// `passed` are the blocks that must still pass.
LaunchRule with_sizes(LaunchRule rule, const Draft& draft, const std::vector<Dim3>& passed,
                      Experiments& experiments);

}  // namespace launchtune
