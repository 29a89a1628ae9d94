// Characters that editors, chats and web pages put into a config, where YAML would misread them or
// blame something else.
#pragma once

#include <string_view>

#include "base/error.h"

namespace launchtune {

/// Throws InputError for a binary file, and for a line that is indented with a tab, is a code
/// fence, or has a look-alike character.
void check_typed_lines(std::string_view bytes, const Location& file);

/// Throws InputError for a value that is not UTF-8 or, unless it is quoted, has a control or
/// look-alike character.
void check_typed_value(const std::string& text, bool quoted, const Location& where);

}  // namespace launchtune
