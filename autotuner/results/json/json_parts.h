#pragma once

// What the files that write and read run.json share.

#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "results/run.h"

namespace launchtune {

using Json = nlohmann::ordered_json;

/// On one line. Text that is not UTF-8 is mended.
inline std::string dump_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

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

/// Valid JSON that is not a valid run.
struct Damaged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A value with the path that leads to it, so that a fault can be named.
class Field {
 public:
  Field(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  Field operator[](const char* key) const {
    require(json_.is_object() && json_.contains(key), fmt::format("an object with the key \"{}\"", key));
    return {json_.at(key), path_.empty() ? key : path_ + "." + key};
  }

  /// For a key that earlier versions did not write: missing is null.
  [[nodiscard]] Field optional(const char* key) const {
    static const Json kNull;
    return json_.is_object() && !json_.contains(key) ? Field(kNull, path_) : (*this)[key];
  }

  [[nodiscard]] bool is_null() const { return json_.is_null(); }
  [[nodiscard]] const Json& json() const { return json_; }

  void require(bool holds, std::string_view expected) const {
    if (!holds) throw Damaged(fmt::format("{} should be {}", path_.empty() ? "the top level" : path_, expected));
  }

  /// Every number in a run is a count, a size, a time or a fraction, so none is negative.
  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (std::is_same_v<T, bool>) {
      require(json_.is_boolean(), "true or false");
    } else if constexpr (std::is_same_v<T, std::string>) {
      require(json_.is_string(), "text");
    } else if constexpr (std::is_floating_point_v<T>) {
      require(json_.is_number() && json_.get<double>() >= 0, "a number that is not negative");
    } else {
      require(json_.is_number_unsigned() &&
                  json_.get<std::uint64_t>() <= static_cast<std::uint64_t>(std::numeric_limits<T>::max()),
              "a whole number that is not negative");
    }
    return json_.get<T>();
  }

  /// For the few numbers that may be negative.
  [[nodiscard]] double any_number() const {
    require(json_.is_number(), "a number");
    return json_.get<double>();
  }

  template <class T>
  [[nodiscard]] std::optional<T> maybe() const {
    return is_null() ? std::nullopt : std::optional<T>(as<T>());
  }

  [[nodiscard]] std::string text_or_empty() const { return maybe<std::string>().value_or(""); }

  template <class Read>
  [[nodiscard]] auto each(Read read) const {
    require(json_.is_array(), "a list");
    std::vector<decltype(read(*this))> items;
    items.reserve(json_.size());
    for (std::size_t i = 0; i < json_.size(); ++i)
      items.push_back(read(Field(json_[i], fmt::format("{}[{}]", path_, i))));
    return items;
  }

  template <class T>
  [[nodiscard]] std::vector<T> list() const {
    try {
      // Spelling out each item's path would take longer than reading it.
      std::vector<T> items;
      require(json_.is_array(), "a list");
      items.reserve(json_.size());
      for (const Json& item : json_) items.push_back(Field(item, "").as<T>());
      return items;
    } catch (const Damaged&) {
      return each([](const Field& item) { return item.as<T>(); });
    }
  }

  [[nodiscard]] std::map<std::string, double> numbers_by_name() const {
    require(json_.is_object(), "an object");
    std::map<std::string, double> numbers;
    for (const auto& entry : json_.items()) {
      require(entry.value().is_number(), "numbers");
      numbers[entry.key()] = entry.value().get<double>();
    }
    return numbers;
  }

  template <class Enum>
  [[nodiscard]] Enum named(Enum last) const {
    const auto name = as<std::string>();
    for (int i = 0; i <= static_cast<int>(last); ++i) {
      if (name_of(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
    }
    throw Damaged(fmt::format("{} has the unknown value {}", path_, quote(name)));
  }

 private:
  const Json& json_;
  std::string path_;
};

inline Json encode_settings(const Settings& settings) {
  Json json = Json::object();
  for (const auto& [name, datum] : settings)
    json[name] = std::visit([](const auto& value) { return Json(value); }, datum);
  return json;
}

inline Json encode_timing(const std::optional<Timing>& time) {
  if (!time) return {};
  Json json;
  json["median"] = time->median;
  json["low"] = time->low;
  json["high"] = time->high;
  json["finalist"] = time->finalist;
  json["samples"] = time->samples;
  return json;
}

inline Timing read_timing(const Field& time) {
  Timing timing{time["median"].as<double>(), time["low"].as<double>(), time["high"].as<double>(),
                time["finalist"].as<bool>(), time["samples"].list<double>()};
  time.require(timing.median > 0 && timing.low <= timing.median && timing.median <= timing.high,
               "a positive median between its bounds");
  return timing;
}

inline std::size_t read_index(const Field& field, const Sweep& sweep) {
  const auto index = field.as<std::size_t>();
  field.require(index < sweep.rows.size(), "the index of a row");
  return index;
}

inline std::size_t read_ok_index(const Field& field, const Sweep& sweep) {
  const std::size_t index = read_index(field, sweep);
  field.require(sweep.rows[index].status == Status::ok, "the index of an ok row");
  return index;
}

/// Adds a sweep's ladders, diagnoses and work to its object. Apart from `ladder`, a key with no value is left out.
void add_explanation(Json& json, const Sweep& sweep);
/// The sweep must have its rows and its verdict.
void read_explanation(const Field& field, Sweep& sweep);

/// Adds those of a sweep's threshold, outputs and retiming that it has.
void add_bench_parts(Json& json, const Sweep& sweep);
/// The sweep must have its rows.
void read_bench_parts(const Field& field, Sweep& sweep);

Json encode_rejection(const Rejection& rejection);
std::optional<Rejection> read_rejection(const Field& field);
Json encode_audit(const Audit& audit);
/// The sweep must have its rows.
std::optional<Audit> read_audit(const Field& field, const Sweep& sweep);

/// Copying and printing JSON recurse, so absurd nesting is refused before a tree is built. Throws Damaged.
void check_nesting(std::string_view text);

/// Throws Damaged.
Run read_run(const Field& field);

}  // namespace launchtune
