#pragma once

#include "project/capture/host/paused_program.h"
#include "project/capture/host/snapshot.h"

namespace launchtune {

/// Saves the module's variables, and every allocation that they or the parameters lead to by any
/// chain of pointers. Any eight bytes that hold an address in an allocation count as a pointer.
/// Throws Refusal.
void save_inputs(PausedProgram& program, const std::vector<Variable>& variables,
                 std::uint64_t most_bytes, Snapshot& snapshot, const Feedback& feedback);

/// Saves the regions that the launch has changed.
void save_outputs(PausedProgram& program, Snapshot& snapshot);

}  // namespace launchtune
