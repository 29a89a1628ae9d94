#include "project/init/t1_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json_text.h"
#include "base/text.h"
#include "plan/spec/limits.h"

namespace launchtune {

T1File::T1File(const fs::path& path) : where_(Location::of_file(path)) {
  const std::string text = read_input(path, {}, kLargestSmallFile);
  try {
    top_ = parse_json<Json>(text, [&](int depth, Json::parse_event_t, const Json&) {
      if (depth > static_cast<int>(kDeepestNesting)) fail("it nests too deep");
      return true;
    });
  } catch (const Json::parse_error& error) {
    const std::string_view before = std::string_view(text).substr(0, error.byte);
    throw InputError(where_.at(1 + static_cast<int>(std::ranges::count(before, '\n'))),
                     "this is not valid JSON", "Give a T1 file, or a .cu file.");
  } catch (const Json::out_of_range&) {
    fail("one of its numbers is too large");
  }
}

void T1File::fail(const std::string& problem) const {
  throw InputError(where_, "this is not a readable T1 file: " + problem,
                   "Check it against the T1 schema.");
}

const T1File::Json& T1File::take(const Json& object, const std::string& key) {
  static const Json kMissing;
  if (!object.is_object() || !object.contains(key)) return kMissing;
  return **taken_.insert(&object[key]).first;
}

std::string T1File::text(const Json& object, const std::string& key) {
  const Json& value = take(object, key);
  if (value.is_structured()) fail(fmt::format("{} should be a text or a number", key));
  return value.is_null()     ? ""
         : value.is_string() ? std::string(trim(value.get<std::string>()))
                             : json_text(value);
}

std::string T1File::required_text(const Json& object, const std::string& key) {
  std::string found = text(object, key);
  if (found.empty()) fail(fmt::format("a {} is missing", key));
  return found;
}

const T1File::Json& T1File::list(const Json& object, const std::string& key) {
  const Json& value = take(object, key);
  if (!value.is_null() && !value.is_array()) fail(fmt::format("{} should be a list", key));
  return value;
}

void T1File::add_untaken(const Json& json, const std::string& path,
                         std::vector<std::string>& names) const {
  for (std::size_t i = 0; json.is_array() && i < json.size(); ++i)
    add_untaken(json[i], fmt::format("{}[{}]", path, i), names);
  if (!json.is_object()) return;
  for (const auto& entry : json.items()) {
    const std::string name = path.empty() ? entry.key() : path + "." + entry.key();
    if (taken_.contains(&entry.value())) {
      add_untaken(entry.value(), name, names);
    } else if (!entry.value().empty()) {
      names.push_back(name);
    }
  }
}

std::vector<std::string> T1File::losses() const {
  std::vector<std::string> untaken;
  add_untaken(top_, "", untaken);
  std::vector<std::string> all = losses_;
  if (!untaken.empty()) all.push_back(join(untaken, ", "));
  return all;
}

}  // namespace launchtune
