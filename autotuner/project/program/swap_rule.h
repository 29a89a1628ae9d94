// Applies a captured launch rule to the program's other launches.
#pragma once

#include "project/capture/host/config_text.h"
#include "project/capture/injected/swap_wire.h"
#include "results/tuning.h"

namespace launchtune {

/// It covers the captured grid, and others if the grid is tied to the kernel's arguments.
SwapRule swap_rule_of(const Draft& draft);

/// Gives the draft of another launch of the kernel the same rule. Returns false, and leaves it
/// alone, if the rule does not give that launch.
bool carry_over(const LaunchRule& found, const SwapRule& rule, Draft& other);

/// Whether a change is more than other code.
bool reshapes(const SwapRule& rule, const KernelChange& change);

/// What is launched for a call. Its code changes as a rebuild would change it, for every call, and
/// its shape only where the rule covers it. The cubin's path is left as the change has it. Throws
/// InputError for a rule whose expressions are damaged.
Replacement replacement_for(const SwapRule& rule, const KernelChange& change, const SeenCall& call);

}  // namespace launchtune
