#pragma once

#include "base/json_text.h"
#include "results/json/values.h"

namespace launchtune {

/// Makes a JSON object from a struct, by the struct's `fields` function. FieldReader has the same
/// members, and undoes each.
class FieldWriter {
 public:
  static constexpr bool kReads = false;

  template <class T>
  static Json encode(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return name_of(value);
    } else if constexpr (requires(FieldWriter & io, T & own) { fields(io, own); }) {
      FieldWriter writer;
      fields(writer, const_cast<T&>(value));  // a writer changes nothing
      return std::move(writer.json_);
    } else {
      return value;
    }
  }
  template <class T>
  static Json encode(const std::optional<T>& value) {
    return value ? encode(*value) : Json();
  }
  template <class T>
  static Json encode(const std::vector<T>& items) {
    Json::array_t list;
    list.reserve(items.size());
    for (const T& item : items) list.push_back(encode(item));
    return list;
  }
  static Json encode(const Settings& settings) { return encode_settings(settings); }

  /// An empty optional is null. A number must not be negative.
  template <class T>
  void field(const char* key, const T& value) {
    json_[key] = encode(value);
  }
  void signed_number(const char* key, double value) { field(key, value); }

  /// Null stands for `none`.
  template <class T>
  void null_if(const char* key, const T& value, const std::type_identity_t<T>& none) {
    json_[key] = value == none ? Json() : encode(value);
  }
  template <class T>
  void null_if_empty(const char* key, const T& value) {
    json_[key] = value.empty() ? Json() : encode(value);
  }

  /// The key is left out if there is no value.
  template <class T>
  void if_set(const char* key, const std::optional<T>& value) {
    if (value) field(key, value);
  }
  template <std::ranges::range Items>
  void if_set(const char* key, const Items& items) {
    if (!items.empty()) field(key, items);
  }

  /// Declares a group whose members lie among this object's keys. They are null together, and the
  /// key `marker` tells whether they are.
  template <class Group>
  void group(const char* /*marker*/, const std::optional<Group>& /*group*/) {}
  template <class Group, class T>
  void member(const char* key, const std::optional<Group>& group, T Group::*value) {
    json_[key] = group ? encode((*group).*value) : Json();
  }

  /// An inner object, whose keys `inner` lists.
  template <class Inner>
  void object(const char* key, Inner inner) {
    FieldWriter writer;
    inner(writer);
    json_[key] = std::move(writer.json_);
  }

  /// A value that follows from the others, and so is never read.
  template <class Compute>
  void derived(const char* key, Compute compute) {
    json_[key] = compute();
  }

  /// A map as a list of pairs, since adding to an object searches all its keys.
  void pairs(const char* key, const std::map<std::string, std::string>& map) {
    Json& list = json_[key] = Json::array();
    for (const auto& [name, value] : map) list.push_back(Json::array({name, value}));
  }

  /// JSON that is kept as text.
  void verbatim(const char* key, const std::string& text) { json_[key] = parse_json<Json>(text); }

  /// The last key, which stays null here. The caller writes it an item at a time.
  template <class T>
  void long_list(const char* key, const std::vector<T>& /*items*/) {
    json_[key] = nullptr;
  }

 private:
  FieldWriter() {
    json_.get_ref<Json::object_t&>().reserve(32);
  }  // growing would copy every member

  Json json_ = Json::object();
};

}  // namespace launchtune
