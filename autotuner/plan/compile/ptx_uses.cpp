#include "plan/compile/ptx_uses.h"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/names.h"

namespace launchtune {
namespace {

using PtxWords = std::span<const std::string_view>;

bool is_ptx_word_character(char c) {
  return is_word_character(c) || c == '$' || c == '%' || c == '.';
}

/// Names, directives and instructions, and the punctuation that gives them their structure.
std::vector<std::string_view> ptx_words(std::string_view ptx) {
  std::vector<std::string_view> words;
  while (!ptx.empty()) {
    std::size_t length = std::ranges::find_if_not(ptx, is_ptx_word_character) - ptx.begin();
    if (length > 0 || contains("{}();[=", ptx.substr(0, 1))) {
      words.push_back(ptx.substr(0, length = std::max<std::size_t>(length, 1)));
    } else if (ptx.starts_with("//") || ptx[0] == '"') {
      length = std::min(ptx.find_first_of(ptx[0] == '"' ? "\"\n" : "\n", 1), ptx.size() - 1) + 1;
    }
    ptx.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return words;
}

/// A function or a variable outside any function.
struct PtxItem {
  bool is_function = false;
  bool is_extern = false;
  bool is_shared = false;
  PtxWords body;  ///< Or its initial value.
};

void add_ptx_item(PtxWords head, PtxWords body, std::map<std::string_view, PtxItem>& items) {
  const auto has = [&](std::string_view word) { return std::ranges::count(head, word) > 0; };
  auto name = std::ranges::find_if(head, [](auto word) { return is_one_of(word, ".entry .func"); });
  const bool is_function = name != head.end();
  if (is_function) {
    if (++name != head.end() && *name == "(") name = std::find(name, head.end(), ")");
    name = std::find_if(name, head.end(), [](auto word) { return word != ")"; });
  } else {
    const auto end = std::ranges::find_if(head, [](auto word) { return is_one_of(word, "[ ="); });
    if (end == head.begin()) return;
    name = end - 1;
    if (body.empty()) body = {end, head.end()};
  }
  if (name != head.end()) items[*name] = {is_function, has(".extern"), has(".shared"), body};
}

std::map<std::string_view, PtxItem> ptx_items(PtxWords words) {
  std::map<std::string_view, PtxItem> items;
  for (std::size_t start = 0, at = 0; at < words.size(); ++at) {
    if (words[at] != ";" && words[at] != "{") continue;
    const std::size_t open = at;
    for (int depth = words[at] == "{" ? 1 : 0; depth > 0 && at + 1 < words.size();) {
      ++at;
      depth += words[at] == "{" ? 1 : words[at] == "}" ? -1 : 0;
    }
    add_ptx_item(words.subspan(start, open - start), words.subspan(open, at - open), items);
    start = at + 1;
  }
  return items;
}

void note_ptx_word(std::string_view word, PtxUses& uses) {
  // The driver hands a cooperative launch its barrier in these two registers.
  if (is_one_of(word, "%envreg1 %envreg2")) uses.synchronises_grid = true;
  if (word.starts_with("%nctaid")) uses.reads_grid_size = true;
  if (word.starts_with("barrier.cluster") || word.starts_with("mapa.") ||
      word.starts_with("%cluster_"))
    uses.uses_cluster = true;
  if (word == ".callprototype") uses.is_complete = false;
  if (is_one_of(word, "%tid.y %ctaid.y"))
    uses.dimensions = std::max<std::size_t>(uses.dimensions, 2);
  if (is_one_of(word, "%tid.z %ctaid.z")) uses.dimensions = 3;
}

}  // namespace

PtxUses uses_of(std::string_view ptx, std::string_view symbol) {
  const std::vector<std::string_view> words = ptx_words(ptx);
  const std::map<std::string_view, PtxItem> items = ptx_items(words);
  PtxUses uses{.is_complete = items.contains(symbol)};

  // Depth first, so that a function which is still open when it is met again is recursive.
  std::map<std::string_view, bool> is_open{{symbol, true}};
  std::vector<std::pair<std::string_view, PtxWords>> path;
  if (uses.is_complete) path.emplace_back(symbol, items.at(symbol).body);
  while (!path.empty()) {
    auto& [name, rest] = path.back();
    if (rest.empty()) {
      is_open[name] = false;
      path.pop_back();
      continue;
    }
    const std::string_view word = rest.front();
    rest = rest.subspan(1);
    note_ptx_word(word, uses);
    const auto item = items.find(word);
    if (item == items.end()) continue;
    const PtxItem& used = item->second;
    if (const auto [known, is_new] = is_open.try_emplace(word, true); !is_new) {
      if (known->second && used.is_function) uses.is_recursive = true;
      continue;
    }
    if (!used.is_function) uses.variables.insert(source_name(word));
    if (used.is_extern && used.is_shared) uses.has_dynamic_shared = true;
    if (used.is_extern && used.is_function && !is_one_of(word, "malloc free vprintf __assertfail"))
      uses.is_complete = false;
    path.emplace_back(word, used.body);
  }
  return uses;
}

}  // namespace launchtune
