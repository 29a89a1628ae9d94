#include "plan/compile/written_caps.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "plan/compile/tokens.h"

namespace launchtune {
namespace {

std::string without_attributes(std::string_view code) {
  const std::vector<std::string_view> tokens = tokens_of(code);
  std::string kept;
  const char* copied = code.data();
  const char* const end = code.data() + code.size();
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at] != "__maxnreg__" || tokens[at + 1] != "(") continue;
    const char* const start = tokens[at].data();
    int depth = 0;
    do {
      ++at;
      depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
    } while (depth > 0 && at + 1 < tokens.size());
    if (depth > 0) break;
    kept.append(copied, start);
    copied = tokens[at].data() + 1;
    std::copy_if(start, copied, std::back_inserter(kept),
                 [](char c) { return c == '\r' || c == '\n'; });
    if (copied != end && *copied == ' ') ++copied;
  }
  return kept.append(copied, end);
}

}  // namespace

std::string maxnreg_attribute(int cap) { return fmt::format("__maxnreg__({})", cap); }

std::string capped_instantiation(std::string_view instance, bool is_global, int cap) {
  return fmt::format("template __global__ {0} decltype({1}{2}) {2};", maxnreg_attribute(cap),
                     is_global ? "::" : "", instance);
}

std::vector<CappedInstantiation> capped_instantiations(std::string_view code) {
  constexpr auto kOpening = std::to_array<std::string_view>(
      {"template", "__global__", "__maxnreg__", "(", "", ")", "decltype", "("});
  constexpr std::size_t kCap = 4;
  const auto fits = [](std::string_view token, std::string_view wanted) {
    return wanted.empty() || token == wanted;
  };
  const std::vector<std::string_view> tokens = tokens_of(code);
  std::vector<CappedInstantiation> found;
  for (auto next = tokens.begin();;) {
    const auto first = std::search(next, tokens.end(), kOpening.begin(), kOpening.end(), fits);
    next = std::find(first, tokens.end(), ";");
    if (next == tokens.end() || next - first < std::ssize(kOpening)) return found;

    CappedInstantiation& each = found.emplace_back();
    each.start = first->data() - code.data();
    if (code.substr(0, each.start).ends_with(' ')) --each.start;
    each.end = next->data() + 1 - code.data();
    each.cap = first[kCap];
    // The instance stands twice, around one bracket.
    const auto name =
        std::find_if(first + kOpening.size(), next, [](auto token) { return token != ":"; });
    for (auto token = name; token < name + (next - name) / 2; ++token) each.instance += *token;
  }
}

std::string without_maxnreg(std::string_view code) {
  if (code.find("__maxnreg__") == std::string_view::npos) return std::string(code);
  std::string kept;
  std::size_t copied = 0;
  for (const CappedInstantiation& each : capped_instantiations(code)) {
    kept += code.substr(copied, each.start - copied);
    copied = each.end;
  }
  return without_attributes(kept.append(code.substr(copied)));
}

}  // namespace launchtune
