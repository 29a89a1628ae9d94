#pragma once

// What is said of a sweep's code once all of it is compiled.

#include "plan/sweep_plan.h"

namespace launchtune {

/// Every row must be resolved.
Origin origin_of(const SweepPlan& plan);

/// A sentence for each swept macro that the source of a usable variant gives another value.
std::vector<std::string> redefined_macros(const SweepPlan& plan);

/// The swept parameters whose values all give the same code and the same launch.
std::vector<std::string> idle_parameters(const SweepPlan& plan);

}  // namespace launchtune
