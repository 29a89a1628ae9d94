#pragma once

#include <string>
#include <string_view>

namespace launchtune {

/// The hunks of a unified diff, for texts that differ in a few lines.
std::string hunks_between(std::string_view before, std::string_view after);

}  // namespace launchtune
