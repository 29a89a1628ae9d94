#pragma once

// The files of page/, which the build puts into the program.

#include <string_view>

namespace launchtune {

std::string_view page_style();
std::string_view page_script();

}  // namespace launchtune
