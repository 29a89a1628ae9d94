#pragma once

#include <string_view>
#include <vector>

namespace launchtune {

/// C++ source as words, literals and single other characters, without comments. They point
/// into `code`.
std::vector<std::string_view> tokens_of(std::string_view code);

}  // namespace launchtune
