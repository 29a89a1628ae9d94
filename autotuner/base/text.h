#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace launchtune {

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string lower_case(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// A number of up to nine digits, and nothing else.
std::optional<std::size_t> parse_count(std::string_view text);

/// Whether these parts between commas are more likely one number, as in 65,536, than the sides of a
/// shape, as in 256,256.
bool looks_like_thousands(const std::vector<std::string_view>& parts);

/// Whether the text is a C identifier.
bool is_identifier(std::string_view text);

/// The text with control characters escaped, so that it cannot break a line or steer a terminal.
std::string printable(std::string_view text);

/// A user's text for a message: printable, in double quotes, and cut short if it is long.
std::string quote(std::string_view text);

/// A C++ string literal of the text, in plain ASCII.
std::string cpp_literal(std::string_view text);

/// The choice that `word` could be a misspelling of.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& choices);

/// The remedy for an unknown word: the near one among `choices` if there is one, and otherwise all
/// of them.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

/// "512 bytes", "48 KiB", "1.5 GiB".
std::string describe_bytes(std::uint64_t bytes);

/// "1 row", "3 rows".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace launchtune
