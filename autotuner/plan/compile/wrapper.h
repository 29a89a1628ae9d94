#pragma once

// The file that the compiler is given in place of the user's source. It carries the macros, which
// nvcc's command line would pass to a shell.

#include <string>

#include "plan/compile/compiler.h"

namespace launchtune {

/// Whether the headers that nvcc includes by itself must see this macro. All others go into a file.
bool belongs_on_command_line(const std::string& name, const std::string& value);

std::string wrapper_text(const Unit& unit);

}  // namespace launchtune
