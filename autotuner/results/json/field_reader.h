#pragma once

#include <fmt/core.h>
#include <simdjson.h>

#include <limits>

#include "results/json/validation.h"
#include "results/json/values.h"

namespace launchtune {

/// Fills a struct from a JSON object, by the struct's `fields` function, and then validates it.
/// FieldWriter describes the members. A missing key counts as null. Faults are thrown as Damaged.
///
/// It reads with simdjson, since `history` reads gigabytes and nlohmann/json takes ten times as
/// long.
class FieldReader {
 public:
  static constexpr bool kReads = true;
  using Element = simdjson::dom::element;

  template <class T>
  static void decode(Element json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const auto name = as<std::string_view>(json, "text");
      const std::optional<T> known = enum_named<T>(name);
      if (!known) throw Damaged{"", "has the unknown value " + quote(name)};
      value = *known;
    } else if constexpr (std::is_integral_v<T>) {
      constexpr const char* kWhole = "a whole number that is not negative";
      const auto number = as<std::uint64_t>(json, kWhole);
      expect(number <= static_cast<std::uint64_t>(std::numeric_limits<T>::max()), "", kWhole);
      value = static_cast<T>(number);
    } else {
      FieldReader reader(json);
      fields(reader, value);
      if constexpr (requires { validate(value); }) validate(value);
    }
  }
  template <class T>
  static void decode(Element json, std::optional<T>& value) {
    if (!json.is_null()) decode(json, value.emplace());
  }
  template <class T>
  static void decode(Element json, std::vector<T>& items) {
    const auto list = as<simdjson::dom::array>(json, "a list");
    items.reserve(list.size());
    try {
      for (const Element item : list) decode(item, items.emplace_back());
    } catch (Damaged& fault) {
      fault.lies_in(fmt::format("[{}]", items.size() - 1));
      throw;
    }
  }
  static void decode(Element json, bool& value) { value = as<bool>(json, "true or false"); }
  static void decode(Element json, std::string& text) { text = as<std::string_view>(json, "text"); }
  static void decode(Element json, double& number);
  static void decode(Element json, Dim3& sizes);
  static void decode(Element json, Settings& settings);
  static void decode(Element json, std::map<std::string, double>& numbers);
  static void decode(Element json, std::map<std::string, std::string>& texts);

  template <class T>
  void field(const char* key, T& value) {
    at(key, [&](Element json) { decode(json, value); });
  }
  template <class T>
  void field(const char* key, std::optional<T>& value) {
    if (has(key)) field(key, value.emplace());
  }
  void signed_number(const char* key, double& value) {
    at(key, [&](Element json) { value = as<double>(json, "a number"); });
  }

  template <class T>
  void null_if(const char* key, T& value, const std::type_identity_t<T>& none) {
    value = none;
    if_set(key, value);
  }
  template <class T>
  void null_if_empty(const char* key, T& value) {
    if_set(key, value);
  }
  template <class T>
  void if_set(const char* key, T& value) {
    if (has(key)) field(key, value);
  }

  template <class Group>
  void group(const char* marker, std::optional<Group>& group) {
    if (has(marker)) group.emplace();
  }
  template <class Group, class T>
  void member(const char* key, std::optional<Group>& group, T Group::*value) {
    if (group) field(key, (*group).*value);
  }

  template <class Inner>
  void object(const char* key, Inner inner) {
    at(key, [&](Element json) {
      FieldReader reader(json);
      inner(reader);
    });
  }

  template <class Compute>
  void derived(const char* /*key*/, Compute /*compute*/) {}
  void pairs(const char* key, std::map<std::string, std::string>& map);
  void verbatim(const char* key, std::string& text) {
    at(key, [&](Element json) { text = simdjson::minify(json); });
  }
  template <class T>
  void long_list(const char* key, std::vector<T>& items) {
    field(key, items);
  }

 private:
  explicit FieldReader(Element json);

  template <class T>
  static T as(Element json, const char* expected) {
    T value{};
    expect(json.get(value) == simdjson::SUCCESS, "", expected);
    return value;
  }

  /// Null if the object lacks the key.
  const Element* find(std::string_view key);
  bool has(const char* key) {
    const Element* value = find(key);
    return value != nullptr && !value->is_null();
  }

  template <class Read>
  void at(const char* key, Read read) {
    const Element* value = find(key);
    if (value == nullptr) throw Damaged{key, "is missing"};
    try {
      read(*value);
    } catch (Damaged& fault) {
      fault.lies_in(key);
      throw;
    }
  }

  std::vector<std::pair<std::string_view, Element>> members_;
  std::size_t last_ =
      0;  ///< Keys are mostly asked for in the file's order, so a search starts here.
};

/// Parses JSON text. The result lasts as long as the parser. Throws Damaged.
simdjson::dom::element parse_json(std::string_view text, simdjson::dom::parser& parser);

/// Reads a struct from JSON text. Throws Damaged.
template <class T>
T read_fields(std::string_view text) {
  // Fresh memory would take a third of the time, so a thread keeps its parser unless that would
  // hold much.
  constexpr std::size_t kLargestKept = 4 << 20;
  thread_local simdjson::dom::parser kept;
  simdjson::dom::parser own;
  T value;
  FieldReader::decode(parse_json(text, text.size() <= kLargestKept ? kept : own), value);
  return value;
}

}  // namespace launchtune
