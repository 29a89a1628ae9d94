#include "results/json/field_reader.h"

#include <algorithm>

#include "base/json_text.h"

namespace launchtune {
namespace {

/// Copying and printing JSON recurse, so absurd nesting is refused.
constexpr int kDeepestJson = 100;

/// simdjson does not say where a text goes wrong, and nlohmann/json does.
Damaged syntax_fault(std::string_view text) {
  const auto keep_nothing = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth < kDeepestJson) return false;
    throw Damaged{"", fmt::format("is nested more than {} deep", kDeepestJson)};
  };
  try {
    parse_json<Json>(text, keep_nothing);
  } catch (const Json::parse_error& error) {
    const auto line =
        1 + std::ranges::count(text.substr(0, error.byte > 0 ? error.byte - 1 : 0), '\n');
    return {"",
            error.byte > text.size() ? "the file ends early: it was cut short"
                                     : "this is not valid JSON",
            static_cast<int>(line)};
  } catch (const Json::out_of_range&) {
    // Reported below.
  }
  return {"", "holds a number that is too large, or text that is not valid"};
}

}  // namespace

simdjson::dom::element parse_json(std::string_view text, simdjson::dom::parser& parser) {
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  simdjson::dom::element top;
  const bool has_room =
      parser.capacity() > text.size() ||
      parser.allocate(text.size() + text.size() / 8 + 1, kDeepestJson) == simdjson::SUCCESS;
  if (!has_room) throw std::bad_alloc();
  if (parser.parse(text.data(), text.size()).get(top) != simdjson::SUCCESS)
    throw syntax_fault(text);
  return top;
}

void FieldReader::decode(Element json, double& number) {
  constexpr const char* kExpected = "a number that is not negative";
  number = as<double>(json, kExpected);
  expect(number >= 0, "", kExpected);
}

void FieldReader::decode(Element json, Dim3& sizes) {
  const auto list = as<simdjson::dom::array>(json, "three numbers");
  expect(list.size() == sizes.size(), "", "three numbers");
  std::size_t axis = 0;
  for (const Element size : list) decode(size, sizes.at(axis++));
}

void FieldReader::decode(Element json, Settings& settings) {
  for (const auto [name, value] : as<simdjson::dom::object>(json, "an object")) {
    if (value.is_string()) {
      settings.emplace_back(name, std::string(as<std::string_view>(value, "text")));
    } else if (value.is_int64()) {
      settings.emplace_back(name, as<std::int64_t>(value, "a whole number"));
    } else {
      settings.emplace_back(name, as<double>(value, "numbers or text"));
    }
  }
}

void FieldReader::decode(Element json, std::map<std::string, double>& numbers) {
  for (const auto [name, value] : as<simdjson::dom::object>(json, "an object"))
    numbers[std::string(name)] = as<double>(value, "numbers");
}

void FieldReader::decode(Element json, std::map<std::string, std::string>& texts) {
  for (const auto [name, value] : as<simdjson::dom::object>(json, "an object"))
    decode(value, texts[std::string(name)]);
}

void FieldReader::pairs(const char* key, std::map<std::string, std::string>& map) {
  std::vector<std::vector<std::string>> list;
  field(key, list);
  for (const std::vector<std::string>& pair : list) {
    expect(pair.size() == 2, key, "a list of pairs");
    map[pair[0]] = pair[1];
  }
}

FieldReader::FieldReader(Element json) {
  const auto object = as<simdjson::dom::object>(json, "an object");
  members_.reserve(object.size());
  for (const auto [key, value] : object) members_.emplace_back(key, value);
}

const FieldReader::Element* FieldReader::find(std::string_view key) {
  for (std::size_t tried = 0; tried < members_.size(); ++tried) {
    if (members_[last_].first == key) return &members_[last_].second;
    last_ = last_ + 1 < members_.size() ? last_ + 1 : 0;
  }
  return nullptr;
}

}  // namespace launchtune
