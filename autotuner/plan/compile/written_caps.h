// `__maxnreg__(N)` in the text of a source.
#pragma once

#include <string>
#include <string_view>

namespace launchtune {

/// "__maxnreg__(40)".
std::string maxnreg_attribute(int cap);

/// The text without any such attribute, nor the one space after it. Every line end stays.
std::string without_maxnreg(std::string_view code);

}  // namespace launchtune
