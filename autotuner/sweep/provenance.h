#pragma once

// What is said of a sweep's code once all of it is compiled.

#include "sweep/plan.h"

namespace launchtune {

/// Every row must be resolved.
Origin origin_of(const SweepPlan& plan);

/// The swept parameters whose values all give the same code and the same launch.
std::vector<std::string> idle_parameters(const SweepPlan& plan);

}  // namespace launchtune
