#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace launchtune {

/// The demangled symbol, or the symbol itself if it is not mangled.
std::string demangle(std::string_view symbol);

/// What the source calls a symbol: `ns::k<float>`, with no return type, parameters or anonymous
/// namespace.
std::string source_name(std::string_view symbol);

/// A function's parameter types, such as `float const*`. An extern "C" name records none.
std::vector<std::string> parameter_types(std::string_view symbol);

/// "float" and "4" for `ns::k<float, 4>`.
std::vector<std::string> template_arguments(std::string_view name);

/// Whether a variable or a kernel belongs to the compiler or to CUDA's libraries, and not to the
/// user.
bool is_library_symbol(std::string_view symbol);

}  // namespace launchtune
