#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "base/files.h"

namespace launchtune {

/// A T1 file, which remembers what has been taken from it, so that the rest can be named.
class T1File {
 public:
  using Json = nlohmann::ordered_json;

  /// Throws InputError if it is not JSON.
  explicit T1File(const fs::path& path);

  [[nodiscard]] const Json& top() const { return top_; }
  /// Null if it is missing.
  const Json& take(const Json& object, const std::string& key);
  /// A number is spelt out, and what is missing is "". Throws InputError for anything else.
  std::string text(const Json& object, const std::string& key);
  /// The same, but it must be there.
  std::string required_text(const Json& object, const std::string& key);
  /// Empty if it is missing. Throws InputError if it is no list.
  const Json& list(const Json& object, const std::string& key);

  void lose(const std::string& what) { losses_.push_back(what); }
  /// What was lost, and then what was never taken.
  [[nodiscard]] std::vector<std::string> losses() const;
  [[noreturn]] void fail(const std::string& problem) const;

 private:
  void add_untaken(const Json& json, const std::string& path,
                   std::vector<std::string>& names) const;

  Location where_;
  Json top_;
  std::set<const Json*> taken_;
  std::vector<std::string> losses_;
};

}  // namespace launchtune
