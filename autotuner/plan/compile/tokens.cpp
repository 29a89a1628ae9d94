#include "plan/compile/tokens.h"

#include <algorithm>

#include "base/text.h"
#include "base/word_list.h"

namespace launchtune {
namespace {

/// Up to the closing quote. One that is not closed, as in `#error don't`, ends with its line.
std::size_t literal_length(std::string_view code) {
  std::size_t at = 1;
  while (at < code.size() && code[at] != code[0] && code[at] != '\n' && code[at] != '\r')
    at += code[at] == '\\' ? 2 : 1;
  return std::min(at + 1, code.size());
}

/// Of `"delimiter(...)delimiter"`, or 0 if the code does not begin like that.
std::size_t raw_string_length(std::string_view code) {
  constexpr std::size_t kLongestDelimiter = 16;
  const std::size_t opening = code.substr(0, kLongestDelimiter + 2).find('(');
  if (opening == std::string_view::npos) return 0;
  const std::string closing = ')' + std::string(code.substr(1, opening - 1)) + '"';
  const std::size_t end = code.find(closing, opening);
  return end == std::string_view::npos ? code.size() : end + closing.size();
}

/// A name, a number with any separators such as 1'000, or a raw string with its prefix.
std::size_t word_length(std::string_view code) {
  std::size_t at = 1;
  while (at < code.size() &&
         (is_word_character(code[at]) || (is_digit(code[0]) && code[at] == '\'' &&
                                          at + 1 < code.size() && is_word_character(code[at + 1]))))
    ++at;
  const bool is_raw =
      code.substr(at).starts_with('"') && is_one_of(code.substr(0, at), "R LR uR UR u8R");
  return is_raw ? at + raw_string_length(code.substr(at)) : at;
}

/// The length of the token at the front of `code`. Comments and literals are one token each.
std::size_t token_length(std::string_view code) {
  if (code.starts_with("//")) return std::min(code.find_first_of("\n\r"), code.size());
  if (code.starts_with("/*")) return std::min(code.find("*/", 2), code.size() - 2) + 2;
  if (is_word_character(code[0])) return word_length(code);
  return code[0] == '"' || code[0] == '\'' ? literal_length(code) : 1;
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
