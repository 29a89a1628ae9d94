#include "plan/compile/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace launchtune {
namespace {

/// The place of the bracket that opens a signature's parameters, or its end if it has none.
std::size_t start_of_parameters(std::string_view signature) {
  int depth = 0;
  for (std::size_t at = signature.size(); signature.ends_with(')') && at-- > 0;) {
    if (signature[at] == ')') ++depth;
    if (signature[at] == '(' && --depth == 0) return at;
  }
  return signature.size();
}

/// In relocatable code, what is private to a file is called __nv_static_N_FILE_NAME, where FILE has
/// N characters.
std::string_view without_file_prefix(std::string_view symbol) {
  constexpr std::string_view kPrefix = "__nv_static_";
  if (!symbol.starts_with(kPrefix)) return symbol;
  const std::size_t end = symbol.find('_', kPrefix.size());
  const auto length = parse_count(symbol.substr(kPrefix.size(), end - kPrefix.size()));
  return length && end < symbol.size() && *length + 2 < symbol.size() - end
             ? symbol.substr(end + *length + 2)
             : symbol;
}

/// The items of "(a, b)" or "<a, b>".
std::vector<std::string> items_in_brackets(std::string_view list) {
  std::vector<std::string> items;
  int depth = 0;
  for (const char c : list) {
    if (c == ')' || c == '>') --depth;
    if ((depth == 0 && (c == '(' || c == '<')) || (depth == 1 && c == ',')) {
      items.emplace_back();
    } else if (depth > 0) {
      items.back() += c;
    }
    if (c == '(' || c == '<') ++depth;
  }
  for (std::string& item : items) item = std::string(trim(item));
  return items;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  std::string name(without_file_prefix(symbol));
  if (!name.starts_with("_Z")) return name;  // else "f" would come back as "float"
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return readable ? readable.get() : name;
}

std::string source_name(std::string_view symbol) {
  std::string name = replace_all(demangle(symbol), "(anonymous namespace)::", "");
  // Numba adds two of these to every kernel.
  for (std::size_t tag = name.find("[abi:"); tag != std::string::npos;
       tag = name.find("[abi:", tag))
    name.erase(tag, std::min(name.find(']', tag), name.size()) + 1 - tag);
  if (name.starts_with("void ")) name.erase(0, 5);
  if (name.starts_with("_INTERNAL_") && contains(name, "::")) name.erase(0, name.find("::") + 2);
  return name.substr(0, start_of_parameters(name));
}

std::vector<std::string> parameter_types(std::string_view symbol) {
  const std::string signature = demangle(symbol);
  return items_in_brackets(std::string_view(signature).substr(start_of_parameters(signature)));
}

std::vector<std::string> template_arguments(std::string_view name) {
  return items_in_brackets(name.substr(std::min(name.find('<'), name.size())));
}

bool is_library_symbol(std::string_view symbol) {
  constexpr std::array kPrefixes{
      "$", ".", "__", "cuda::", "thrust::", "cub::", "std::", "precalc_xorwow", "mrg32k3a"};
  const std::string name = source_name(symbol);
  return std::ranges::any_of(kPrefixes,
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace launchtune
