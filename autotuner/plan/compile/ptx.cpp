#include "plan/compile/ptx.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace launchtune {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kPtxSpace = " \t\r\n";

/// The place of the next directive of this name that is in no comment and no file name.
std::size_t find_directive(std::string_view ptx, std::string_view name, std::size_t from = 0) {
  for (std::size_t at = ptx.find(name, from); at != kNowhere; at = ptx.find(name, at + 1)) {
    const std::size_t line = ptx.rfind('\n', at) + 1;
    const std::string_view before = ptx.substr(line, at - line);
    const bool is_word = ptx.find_first_of(kPtxSpace, at) == at + name.size() &&
                         (before.empty() || kPtxSpace.find(before.back()) != kNowhere);
    if (is_word && !contains(before, "//") && !contains(before, "\"")) return at;
  }
  return kNowhere;
}

/// The word that follows the directive at a place.
std::string_view operand_at(std::string_view ptx, std::size_t directive) {
  const std::size_t start =
      ptx.find_first_not_of(kPtxSpace, ptx.find_first_of(kPtxSpace, directive));
  if (start == kNowhere) return {};
  return ptx.substr(start, ptx.find_first_of(" \t\r\n(){;,", start) - start);
}

/// A kernel from `.entry` up to its body.
struct EntryHead {
  std::string_view symbol;
  std::string_view text;
};

std::vector<EntryHead> entry_heads(std::string_view ptx) {
  std::vector<EntryHead> heads;
  for (std::size_t at = find_directive(ptx, ".entry"); at != kNowhere;
       at = find_directive(ptx, ".entry", at + 1)) {
    const std::size_t end = ptx.find_first_of("{;", at);
    if (end == kNowhere || ptx[end] != '{') continue;
    const std::string_view head = ptx.substr(at, end - at);
    if (const std::string_view symbol = operand_at(head, 0); !symbol.empty())
      heads.push_back({symbol, head});
  }
  return heads;
}

std::string_view head_of(std::string_view ptx, std::string_view symbol) {
  const std::vector<EntryHead> heads = entry_heads(ptx);
  const auto found = std::ranges::find(heads, symbol, &EntryHead::symbol);
  return found != heads.end() ? found->text : std::string_view();
}

/// From the start of the head to the brace that ends the body.
std::string_view definition_of(std::string_view ptx, std::string_view head) {
  const std::size_t start = head.data() - ptx.data();
  std::size_t at = start + head.size();
  for (int depth = 0; at != kNowhere; at = ptx.find_first_of("{}/\"", at + 1)) {
    if (ptx[at] == '"' || ptx.substr(at, 2) == "//")
      at = std::min(ptx.find_first_of(ptx[at] == '"' ? "\"\n" : "\n", at + 1), ptx.size() - 1);
    depth += ptx[at] == '{' ? 1 : ptx[at] == '}' ? -1 : 0;
    if (depth == 0) return ptx.substr(start, at + 1 - start);
  }
  return {};
}

}  // namespace

std::vector<std::string> ptx_entries(std::string_view ptx) {
  std::vector<std::string> symbols;
  for (const EntryHead& head : entry_heads(ptx)) symbols.emplace_back(head.symbol);
  return symbols;
}

std::string ptx_target(std::string_view ptx) {
  return std::string(operand_at(ptx, find_directive(ptx, ".target")));
}

bool has_launch_bounds(std::string_view ptx, std::string_view symbol) {
  return find_directive(head_of(ptx, symbol), ".maxntid") != kNowhere;
}

std::string with_maxnreg(std::string_view ptx, std::string_view symbol, int cap) {
  std::string edited(ptx);
  const std::string_view head = head_of(ptx, symbol);
  if (head.empty()) return edited;

  const std::size_t own = find_directive(head, ".maxnreg");
  if (own == kNowhere)
    return edited.insert(head.end() - ptx.begin(), fmt::format("\n.maxnreg {}\n", cap));
  const std::string_view number = operand_at(head, own);
  if (number.empty()) return edited;  // ptxas says what is wrong with it
  return edited.replace(number.begin() - ptx.begin(), number.size(), std::to_string(cap));
}

// A kernel's parameters keep their names, which are its own.
std::string with_entry_renamed(std::string_view ptx, std::string_view symbol,
                               std::string_view name) {
  std::string edited(ptx);
  const std::string_view head = head_of(ptx, symbol);
  if (head.empty()) return edited;
  return edited.replace(operand_at(head, 0).data() - ptx.data(), symbol.size(), name);
}

std::string copy_of_entry(std::string_view ptx, std::string_view symbol, std::string_view name) {
  const std::string_view head = head_of(ptx, symbol);
  if (head.empty()) return "";
  return fmt::format("\n.visible {}\n", with_entry_renamed(definition_of(ptx, head), symbol, name));
}

std::string without_entry(std::string_view ptx, std::string_view symbol) {
  std::string edited(ptx);
  const std::string_view head = head_of(ptx, symbol);
  const std::string_view definition = head.empty() ? head : definition_of(ptx, head);
  if (definition.empty()) return edited;
  const std::size_t start = definition.data() - ptx.data();
  const std::size_t line = ptx.rfind('\n', start) + 1;  // with .visible or .weak
  return edited.erase(line, start + definition.size() - line);
}

bool has_debug_sections(std::string_view ptx) {
  return find_directive(ptx, ".debug_info") != kNowhere;
}

std::vector<std::string> ptx_files(std::string_view ptx) {
  std::vector<std::string> files;
  for (std::size_t at = find_directive(ptx, ".file"); at != kNowhere;
       at = find_directive(ptx, ".file", at + 1)) {
    const std::vector<std::string_view> parts = split(ptx.substr(at, ptx.find('\n', at) - at), '"');
    if (parts.size() > 2) files.emplace_back(parts[1]);
  }
  return files;
}

}  // namespace launchtune
