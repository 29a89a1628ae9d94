#pragma once

#include "plan/compile/compiler.h"

namespace launchtune {

/// Copies a unit's source and headers under `root`, each at its own absolute path, and gives the
/// macros of `Unit::patched` their values there. Returns the unit that compiles the copy.
Unit edited_copy(const Unit& unit, const fs::path& root);

}  // namespace launchtune
