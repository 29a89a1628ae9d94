// Which of a kernel's parameters reach the compiler as macros, and how.
#pragma once

#include "plan/compile/compiler.h"
#include "plan/compile/macros.h"
#include "plan/space/space.h"

namespace launchtune {

/// Whether `add_macros` needs to know how the source uses names.
bool sweeps_macros(const KernelSpec& kernel);

/// Gives a unit that has its scan the config's macros, and a candidate's.
void add_macros(const Space& space, const Candidate& candidate, const SourceNames& names,
                Unit& unit);

/// For a unit that does not compile: the remedy if a parameter's macro has replaced a variable of
/// the source, or "".
std::string remedy_for_clash(const KernelSpec& kernel, const Unit& unit);

}  // namespace launchtune
