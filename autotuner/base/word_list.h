#pragma once

#include <algorithm>
#include <string_view>

#include "base/text.h"

namespace launchtune {

/// Whether `word` is among `words`, which spaces separate.
inline bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, ' '), word) > 0;
}

}  // namespace launchtune
