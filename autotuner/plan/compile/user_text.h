#pragma once

// What users' text must be like before it goes into a Unit, and from there into generated code.
// Each throws InputError.

#include <string>

#include "base/files.h"

namespace launchtune {

/// The text, if it can neither end its line nor hide the next.
std::string one_line(const std::string& text, const Location& where);

/// The text without the space around it, if it can be the name of a kernel.
std::string entry_name(const std::string& text, const Location& where);

void check_includable(const fs::path& source, const Location& where);

}  // namespace launchtune
