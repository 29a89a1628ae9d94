#pragma once

#include "plan/compile/compiler.h"

namespace launchtune {

/// Adds the macros of -D options to a unit, and scans its source. Throws InputError.
void complete_unit(const std::vector<std::string>& defines, Unit& unit);

}  // namespace launchtune
