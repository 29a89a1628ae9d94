#include "project/capture/host/kernel_pattern.h"

#include "base/text.h"
#include "plan/compile/names.h"

namespace launchtune {
namespace {

bool fits_wildcards(std::string_view pattern, std::string_view text) {
  const std::vector<std::string_view> parts = split(pattern, '*');
  if (parts.size() < 2) return pattern == text;
  if (!text.starts_with(parts.front())) return false;
  text.remove_prefix(parts.front().size());
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    const std::size_t at = text.find(parts[i]);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + parts[i].size());
  }
  return text.ends_with(parts.back());
}

}  // namespace

bool names_kernel(std::string_view pattern, std::string_view symbol) {
  const std::string wanted = replace_all(std::string(pattern), " ", "");
  const std::string name = replace_all(source_name(symbol), " ", "");
  for (std::string_view rest = name;; rest.remove_prefix(rest.find("::") + 2)) {
    const std::string_view bare = rest.substr(0, rest.find('<'));
    if (fits_wildcards(wanted, rest) || fits_wildcards(wanted, bare)) return true;
    if (!contains(bare, "::")) return fits_wildcards(wanted, symbol);
  }
}

}  // namespace launchtune
