// Small helpers for everything that writes JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"
#include "results/run.h"

namespace launchtune {

using Json = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8 are replaced.
inline std::string dump_line(const Json& json) { return json_text(json); }

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// A member of a group that is absent as a whole.
template <class Group, class T>
Json member(const std::optional<Group>& group, T Group::*field) {
  return group ? Json((*group).*field) : Json();
}

inline Json encode_settings(const Settings& settings) {
  Json json = Json::object();
  for (const auto& [name, datum] : settings)
    json[name] = std::visit([](const auto& value) { return Json(value); }, datum);
  return json;
}

/// Adds a key for each axis of format 1, and for each later one that is set.
inline void add_integer_axes(const Configuration& configuration, Json& json) {
  for (const IntegerAxis& axis : kIntegerAxes) {
    const std::optional<int>& value = configuration.*axis.value;
    if (value || axis.is_in_format_1) json[axis.key] = or_null(value);
  }
}

/// The value whose name_of is `name`, if there is one.
template <class Enum>
std::optional<Enum> enum_named(std::string_view name) {
  try {
    for (int value = 0;; ++value) {
      if (name_of(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
    }
  } catch (const std::out_of_range&) {
    return std::nullopt;  // name_of has run out of names
  }
}

}  // namespace launchtune
