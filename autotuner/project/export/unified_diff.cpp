#include "project/export/unified_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

namespace launchtune {
namespace {

constexpr std::size_t kContextLines = 3;

using Lines = std::span<const std::string_view>;

struct DiffLine {
  char sign = ' ';
  std::string_view text;
};

/// With their line ends.
std::vector<std::string_view> whole_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// The fewest lines to skip in each, for the next ones to be equal. All of them if none are.
std::pair<std::size_t, std::size_t> lines_to_skip(Lines before, Lines after) {
  for (std::size_t skipped = 0; skipped < before.size() + after.size(); ++skipped) {
    for (std::size_t removed = 0; removed <= skipped && removed < before.size(); ++removed) {
      const std::size_t added = skipped - removed;
      if (added < after.size() && before[removed] == after[added]) return {removed, added};
    }
  }
  return {before.size(), after.size()};
}

std::vector<DiffLine> align(Lines before, Lines after) {
  std::vector<DiffLine> lines;
  while (!before.empty() || !after.empty()) {
    const auto [removed, added] = lines_to_skip(before, after);
    for (const std::string_view line : before.first(removed)) lines.push_back({'-', line});
    for (const std::string_view line : after.first(added)) lines.push_back({'+', line});
    const std::size_t kept = removed < before.size() ? 1 : 0;
    if (kept > 0) lines.push_back({' ', before[removed]});
    before = before.subspan(removed + kept);
    after = after.subspan(added + kept);
  }
  return lines;
}

/// How many of them the text has that lacks those with `other_sign`.
std::ptrdiff_t count_without(char other_sign, std::span<const DiffLine> lines) {
  return std::ssize(lines) - std::ranges::count(lines, other_sign, &DiffLine::sign);
}

}  // namespace

std::string hunks_between(std::string_view before, std::string_view after) {
  const std::vector<DiffLine> lines = align(whole_lines(before), whole_lines(after));
  std::vector<std::pair<std::size_t, std::size_t>> spans;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (lines[line].sign == ' ') continue;
    const std::size_t first = line - std::min(line, kContextLines);
    if (spans.empty() || first > spans.back().second) spans.emplace_back(first, 0);
    spans.back().second = std::min(line + kContextLines + 1, lines.size());
  }

  std::string text;
  for (const auto& [first, end] : spans) {
    const std::span<const DiffLine> earlier = std::span(lines).first(first);
    const std::span<const DiffLine> hunk = std::span(lines).subspan(first, end - first);
    text += fmt::format("@@ -{},{} +{},{} @@\n", count_without('+', earlier) + 1,
                        count_without('+', hunk), count_without('-', earlier) + 1,
                        count_without('-', hunk));
    for (const auto& [sign, line] : hunk) {
      text += fmt::format("{}{}{}", sign, line,
                          line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
  }
  return text;
}

}  // namespace launchtune
