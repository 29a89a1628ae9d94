#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace launchtune {
namespace {

/// Insertions, deletions, substitutions and swaps of neighbours needed to turn one word into the
/// other.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  if (done == 0) return text;
  return std::move(replaced.append(text, done));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool looks_like_thousands(const std::vector<std::string_view>& parts) {
  if (parts.size() < 2 || parts[0].size() > 3 || !parse_count(parts[0])) return false;
  bool has_odd_side = false;
  for (const std::string_view group : std::span(parts).subspan(1)) {
    const std::optional<std::size_t> number = parse_count(group);
    if (group.size() != 3 || !number) return false;
    has_odd_side =
        has_odd_side || group[0] == '0' || (!std::has_single_bit(*number) && group != parts[0]);
  }
  return has_odd_side;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_word_character);
}

std::optional<std::size_t> parse_count(std::string_view text) {
  if (text.empty() || text.size() > 9 || !std::ranges::all_of(text, is_digit)) return std::nullopt;
  return std::stoul(std::string(text));
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  std::size_t most = 100;
  if (text.size() <= most) return '"' + printable(text) + '"';
  while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xc0) == 0x80)
    --most;  // keep UTF-8 whole
  return '"' + printable(text.substr(0, most)) + "...\"";
}

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& choices) {
  constexpr std::size_t kLongestCompared = 64;
  const std::string lower = lower_case(word.substr(0, kLongestCompared));
  std::optional<std::string> found;
  std::size_t least = lower.size() / 3 + 1;
  for (const std::string& choice : choices) {
    const std::size_t distance =
        edit_distance(lower, lower_case(choice.substr(0, kLongestCompared)));
    if (distance < least) {
      least = distance;
      found = choice;
    }
  }
  return found;
}

std::string cpp_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  if (choices.empty()) return "There are none to choose from.";
  if (const std::optional<std::string> near = nearest(word, choices))
    return fmt::format("Did you mean {}?", quote(*near));
  return fmt::format("Choose from: {}.", printable(join(choices, ", ")));
}

std::string describe_bytes(std::uint64_t bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return counted(bytes, "byte");
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024; size /= 1024) ++unit;
  return fmt::format("{:.4g} {}", size, kUnits.at(unit));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace launchtune
