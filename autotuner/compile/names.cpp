#include "compile/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace launchtune {

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;  // else "f" would come back as "float"
  const std::unique_ptr<char, void (*)(void*)> readable(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                        std::free);
  return readable ? readable.get() : name;
}

std::string source_name(std::string_view symbol) {
  std::string name = replace_all(demangle(symbol), "(anonymous namespace)::", "");
  if (name.starts_with("void ")) name.erase(0, 5);
  if (name.starts_with("_INTERNAL_") && contains(name, "::")) name.erase(0, name.find("::") + 2);
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

bool is_library_symbol(std::string_view symbol) {
  constexpr std::array kPrefixes{"$", ".", "__", "cuda::", "thrust::", "cub::", "std::", "precalc_xorwow", "mrg32k3a"};
  const std::string name = source_name(symbol);
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace launchtune
