#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace launchtune {

/// A config file as UTF-8 with plain line feeds, whether it was saved with a BOM, with CRLF or as UTF-16.
/// Throws InputError for other encodings and for invisible characters that would change its meaning.
std::string clean_text(std::string_view bytes, const Location& file);

}  // namespace launchtune
