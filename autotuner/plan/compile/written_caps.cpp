#include "plan/compile/written_caps.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "plan/compile/tokens.h"

namespace launchtune {

std::string maxnreg_attribute(int cap) { return fmt::format("__maxnreg__({})", cap); }

std::string without_maxnreg(std::string_view code) {
  if (code.find("__maxnreg__") == std::string_view::npos) return std::string(code);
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

}  // namespace launchtune
