#pragma once

#include <string_view>

namespace launchtune {

/// Whether --kernel means this symbol. The pattern is the symbol, or the name with or without its
/// namespaces and its template arguments. Spaces do not count, and `*` stands for any text.
bool names_kernel(std::string_view pattern, std::string_view symbol);

}  // namespace launchtune
