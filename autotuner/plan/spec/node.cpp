#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/spec/document.h"

namespace launchtune {
namespace {

std::string describe(const Node& node) {
  if (node.is_list()) return "a list";
  if (node.is_map()) return "a map";
  return node.is_scalar() ? quote(node.text) : "empty";
}

}  // namespace

bool Node::is_word(std::string_view word) const { return is_scalar() && lower_case(text) == word; }

const Node* Node::entry(std::string_view key) const {
  const auto found = std::ranges::find(keys, key, &Node::text);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

const Node* Node::find(std::string_view key) const {
  const Node* value = entry(key);
  return value == nullptr || value->is_null() ? nullptr : value;
}

const Node& Node::require(std::string_view key, std::string_view example) const {
  if (const Node* value = find(key)) return *value;
  const Node* empty = entry(key);
  throw InputError(empty != nullptr ? empty->where : where,
                   fmt::format("{} is missing", quote(key)),
                   fmt::format("Add it, for example `{}: {}`.", key, example));
}

void Node::set_default(const Node& key, const Node& value) {
  if (entry(key.text) != nullptr) return;
  keys.push_back(key);
  items.push_back(value);
}

void Node::expect_map(std::string_view what) const {
  if (!is_map()) {
    throw InputError(where, fmt::format("{} must be a map, but is {}", what, describe(*this)),
                     "Write it as `key: value` pairs, with a space after each colon.");
  }
  for (const Node& key : keys) {
    if (contains(key.text, ":") && !contains(key.text, "::")) {
      throw InputError(key.where, fmt::format("{} reads as one word", quote(key.text)),
                       "Put a space after the colon.");
    }
  }
}

void Node::expect_keys(std::string_view what, const std::vector<std::string>& allowed) const {
  if (!is_map()) {
    throw InputError(
        where, fmt::format("{} must be a map, but is {}", what, describe(*this)),
        fmt::format("Write it as `key: value` pairs. The keys are: {}.", join(allowed, ", ")));
  }
  expect_map(what);
  for (const Node& key : keys) {
    if (std::ranges::find(allowed, key.text) != allowed.end()) continue;
    throw InputError(key.where, fmt::format("unknown key {} in {}", quote(key.text), what),
                     suggest(key.text, allowed));
  }
}

const std::string& Node::as_text(std::string_view what) const {
  if (is_scalar()) return text;
  const bool braces = is_map() && items.size() == 1 && items[0].kind == Kind::null;
  throw InputError(where,
                   fmt::format("{} must be a single value, but is {}", what, describe(*this)),
                   braces ? fmt::format("YAML reads braces as a map: quote it, as in \"{{{}}}\".",
                                        printable(keys[0].text))
                          : "Give one value.");
}

bool Node::as_flag(std::string_view what) const {
  if (is_word("yes") || is_word("on")) return true;
  if (is_word("no") || is_word("off")) return false;
  return as_choice(what, {"false", "true"}) == 1;
}

std::size_t Node::as_choice(std::string_view what, const std::vector<std::string>& choices) const {
  const auto found =
      std::ranges::find_if(choices, [&](const std::string& choice) { return is_word(choice); });
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  throw InputError(where, fmt::format("{} cannot be {}", what, describe(*this)),
                   suggest(text, choices));
}

std::vector<const Node*> Node::as_list() const {
  if (!is_list()) return {this};
  std::vector<const Node*> list;
  list.reserve(items.size());
  for (const Node& item : items) list.push_back(&item);
  return list;
}

}  // namespace launchtune
