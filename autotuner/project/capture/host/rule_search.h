#pragma once

#include "project/capture/host/experiments.h"

namespace launchtune {

/// Finds by experiment how the launch follows its block, and gives the draft that rule and the
/// blocks to sweep. docs/launch-rules.md has the steps.
void infer_launch_rule(Draft& draft, Experiments& experiments, double patience_s,
                       const Feedback& feedback);

}  // namespace launchtune
