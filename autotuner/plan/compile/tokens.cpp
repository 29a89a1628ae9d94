#include "plan/compile/tokens.h"

#include <algorithm>

#include "base/text.h"

namespace launchtune {
namespace {

/// The length of the token at the front of `code`. Comments and string literals are one token each.
std::size_t token_length(std::string_view code) {
  if (code.starts_with("//")) return std::min(code.find('\n'), code.size());
  if (code.starts_with("/*")) return std::min(code.find("*/", 2), code.size() - 2) + 2;
  if (is_word_character(code[0]))
    return std::ranges::find_if_not(code, is_word_character) - code.begin();
  if (code.starts_with("'\"'")) return 3;
  if (code[0] != '"') return 1;
  std::size_t at = 1;
  while (at < code.size() && code[at] != '"' && code[at] != '\n') at += code[at] == '\\' ? 2 : 1;
  return std::min(at + 1, code.size());
}

}  // namespace

std::vector<std::string_view> tokens_of(std::string_view code) {
  std::vector<std::string_view> tokens;
  while (!code.empty()) {
    const std::string_view token = code.substr(0, token_length(code));
    code.remove_prefix(token.size());
    if (!trim(token).empty() && !token.starts_with("//") && !token.starts_with("/*"))
      tokens.push_back(token);
  }
  return tokens;
}

}  // namespace launchtune
