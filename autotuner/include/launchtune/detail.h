#pragma once

// What <launchtune/register.h> is made of. None of it is for direct use.

#include <launchtune/host.h>

#include <charconv>
#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>

struct __half;
struct __nv_bfloat16;

#define LAUNCHTUNE_JOIN_EXPANDED(a, b) a##b
#define LAUNCHTUNE_JOIN(a, b) LAUNCHTUNE_JOIN_EXPANDED(a, b)

namespace launchtune::abi1 {

template <class T>
constexpr Kind kind_of() {
  return std::is_same_v<T, __half>                           ? Kind::half
         : std::is_same_v<T, __nv_bfloat16>                  ? Kind::bfloat16
         : std::is_pointer_v<T> || std::is_null_pointer_v<T> ? Kind::pointer
         : std::is_floating_point_v<T>                       ? Kind::floating
         : !std::is_integral_v<T>                            ? Kind::other
         : std::is_signed_v<T>                               ? Kind::signed_integer
                                                             : Kind::unsigned_integer;
}

// Whether a struct has such a member, of the type of its `x`.
template <class T, class Scalar, class = void>
struct HasY : std::false_type {};
template <class T, class Scalar>
struct HasY<T, Scalar, std::void_t<decltype(T::y)>> : std::is_same<decltype(T::y), Scalar> {};
template <class T, class Scalar, class = void>
struct HasZ : std::false_type {};
template <class T, class Scalar>
struct HasZ<T, Scalar, std::void_t<decltype(T::z)>> : std::is_same<decltype(T::z), Scalar> {};
template <class T, class Scalar, class = void>
struct HasW : std::false_type {};
template <class T, class Scalar>
struct HasW<T, Scalar, std::void_t<decltype(T::w)>> : std::is_same<decltype(T::w), Scalar> {};

/// The number that an element is made of: itself, or that of a struct with nothing but x, y, z and
/// w of one type.
template <class T, class = void>
struct ScalarOf {
  using Type = T;
};
template <class T>
struct ScalarOf<T, std::void_t<decltype(T::x)>> {
  using X = decltype(T::x);
  static constexpr std::size_t kLanes =
      1U + HasY<T, X>::value + HasZ<T, X>::value + HasW<T, X>::value;
  using Type = std::conditional_t<sizeof(T) == kLanes * sizeof(X), X, T>;
};

template <class T>
std::size_t declare(Host& host, const std::string& name, const T* address, std::uint64_t count,
                    Use use) {
  static_assert(!std::is_void_v<T>,
                "give the buffer's pointer its type, so that its elements can be compared");
  using Scalar = typename ScalarOf<T>::Type;
  constexpr std::size_t kScalarBytes = sizeof(Scalar);
  constexpr std::size_t kLanes = sizeof(T) / kScalarBytes;
  return host.declare({name.c_str(), address, count, kind_of<Scalar>(), kScalarBytes, kLanes, use});
}

template <class T>
void set_symbol(Host& host, const std::string& name, const T* values, std::size_t count) {
  static_assert(std::is_trivially_copyable_v<T>,
                "a symbol is copied as bytes: for a vector, give data() and size()");
  host.set_symbol(name.c_str(), values, count * sizeof(T));
}

template <class T>
T convert(const Setting& found) {
  if constexpr (std::is_same_v<T, std::string>) {
    return found.text;
  } else if constexpr (std::is_same_v<T, bool>) {
    return convert<long long>(found) != 0;
  } else {
    T value{};
    const char* end = found.number + std::strlen(found.number);
    const std::from_chars_result parsed = std::from_chars(found.number, end, value);
    if (parsed.ec == std::errc() && parsed.ptr == end) return value;
    throw std::range_error(std::string(found.name) + " is " + found.text +
                           ", which does not fit the type asked for");
  }
}

template <class T>
T setting(Host& host, Group group, const std::string& name) {
  std::string known;
  for (std::size_t i = 0; host.setting(group, i).name != nullptr; ++i) {
    const Setting each = host.setting(group, i);
    if (name == each.name) return convert<T>(each);
    known.append(i == 0 ? "; it has " : ", ").append(each.name);
  }
  const char* place = group == Group::problem  ? "`problem`"
                      : group == Group::option ? "`registration.options`"
                                               : "this configuration's `parameters`";
  throw std::out_of_range("there is no " + name + " in " + place + known);
}

inline std::string complaint(bool right) { return right ? "" : "it returned false"; }
inline std::string complaint(std::string wrong) { return wrong; }
inline std::string complaint(const char* wrong) { return wrong == nullptr ? "" : wrong; }
/// A count of errors would read as "right" when it is not zero.
template <class T>
std::string complaint(T) = delete;

/// Hidden, so that each library has a list of its own.
[[gnu::visibility("hidden")]] inline const Entry*& first_entry() {
  static const Entry* first = nullptr;
  return first;
}

struct Link : Entry {
  Link(const char* own_name, void (*function)(Host&) noexcept)
      : Entry{own_name, function, first_entry()} {
    first_entry() = this;
  }
};

}  // namespace launchtune::abi1

extern "C" [[gnu::used, gnu::visibility("default")]] inline const launchtune::abi1::Entry*
launchtune_registrations_1() {
  return launchtune::abi1::first_entry();
}
