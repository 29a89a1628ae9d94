#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace launchtune {

/// A YAML value with its line. Aliases and merge keys are already expanded, and scalars are left as
/// text, because yaml-cpp's own tree keeps duplicate keys, ignores `<<` and reads 064 as octal.
struct Node {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  Location where;
  std::string text;  ///< Of a scalar, or of a null that is spelled out.
  bool quoted = false;
  std::vector<Node> keys;           ///< Of a map.
  std::vector<Node> items;          ///< Of a list, or a map's values.
  bool follows_bare_comma = false;  ///< It is a number such as the 536 of `65,536`.

  [[nodiscard]] bool is_scalar() const { return kind == Kind::scalar; }
  [[nodiscard]] bool is_list() const { return kind == Kind::list; }
  [[nodiscard]] bool is_map() const { return kind == Kind::map; }
  /// YAML's null, or Python's None.
  [[nodiscard]] bool is_null() const {
    return kind == Kind::null || (is_scalar() && !quoted && text == "None");
  }
  /// Whether this is the given lower-case word, in any case.
  [[nodiscard]] bool is_word(std::string_view word) const;

  /// A map's value for a key, even if it is null.
  [[nodiscard]] const Node* entry(std::string_view key) const;
  /// A map's value for a key, where null counts as not given.
  [[nodiscard]] const Node* find(std::string_view key) const;
  /// As find, but a missing key is an error that shows `example`.
  [[nodiscard]] const Node& require(std::string_view key, std::string_view example) const;
  /// Sets a map's value for a key, unless it has one.
  void set_default(const Node& key, const Node& value);

  /// Checks that this is a map. `what` names it in errors.
  void expect_map(std::string_view what) const;
  /// Checks that this is a map with none but the allowed keys.
  void expect_keys(std::string_view what, const std::vector<std::string>& allowed) const;

  /// The text of a scalar.
  [[nodiscard]] const std::string& as_text(std::string_view what) const;
  [[nodiscard]] bool as_flag(std::string_view what) const;
  /// The position of this word among `choices`.
  [[nodiscard]] std::size_t as_choice(std::string_view what,
                                      const std::vector<std::string>& choices) const;
  /// A list's items. A lone value counts as a list of one.
  [[nodiscard]] std::vector<const Node*> as_list() const;
};

/// Parses the bytes of a YAML file with one document.
Node parse_document(std::string_view bytes, const Location& file);

}  // namespace launchtune
