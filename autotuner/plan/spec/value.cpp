#include "plan/spec/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"

namespace launchtune {
namespace {

using Int = std::int64_t;

[[noreturn]] void overflow() { throw ValueError("overflow"); }

/// Applies `exact` to two integers and `rounded` to anything else. `exact` returns true on
/// overflow.
template <class Exact, class Rounded>
Value combine(const Value& a, const Value& b, Exact exact, Rounded rounded) {
  if (std::holds_alternative<std::uint64_t>(a) || std::holds_alternative<std::uint64_t>(b))
    overflow();
  if (std::holds_alternative<Int>(a) && std::holds_alternative<Int>(b)) {
    Int result = 0;
    if (exact(std::get<Int>(a), std::get<Int>(b), &result)) overflow();
    return result;
  }
  const double x = as_double(a);
  const double y = as_double(b);
  const double result = rounded(x, y);
  if (std::isnan(result)) throw ValueError("a result that is not a number");
  if (std::isinf(result) && std::isfinite(x) && std::isfinite(y)) overflow();
  return result;
}

void check_divisor(const Value& divisor) {
  if (as_double(divisor) == 0) throw ValueError("division by zero");
}

bool floor_quotient(Int a, Int b, Int* result) {
  if (b == -1) return __builtin_sub_overflow(0, a, result);
  *result = a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  return false;
}

bool floor_remainder(Int a, Int b, Int* result) {
  const Int rest = b == -1 ? 0 : a % b;
  *result = rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  return false;
}

bool whole_power(Int base, Int exponent, Int* result) {
  for (*result = 1; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(*result, base, result)) return true;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return true;
  }
  return false;
}

Value shift_factor(const Value& shifted, const Value& bits) {
  const std::optional<Int> count = as_whole(bits);
  if (!as_whole(shifted) || !count || *count < 0)
    throw ValueError("a shift of a fraction, or by a negative amount");
  return power(Int{2}, *count);
}

Value parse_digits(std::string digits, int base) {
  std::erase(digits, '_');
  const char* end = digits.data() + digits.size();
  const bool floating = base == 10 && digits.find_first_of(".eE") != std::string::npos;
  double real = 0;
  std::uint64_t whole = 0;
  const auto parsed = floating ? std::from_chars(digits.data(), end, real)
                               : std::from_chars(digits.data(), end, whole, base);
  if (parsed.ec == std::errc::result_out_of_range) overflow();
  if (parsed.ec != std::errc() || parsed.ptr != end) throw ValueError("a malformed number");
  if (floating) return real;
  return whole <= std::numeric_limits<Int>::max() ? Value(static_cast<Int>(whole)) : Value(whole);
}

std::size_t decimal_length(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789_.";
  std::size_t length = std::min(text.find_first_not_of(kDigits), text.size());
  if (length < text.size() && (text[length] == 'e' || text[length] == 'E')) {
    const std::size_t digits = std::min(text.find_first_not_of("+-", length + 1), text.size());
    if (digits < text.size() && is_digit(text[digits]))
      length = std::min(text.find_first_not_of(kDigits, digits), text.size());
  }
  return length;
}

}  // namespace

std::string to_text(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "nothing";
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

double as_double(const Value& value) {
  if (const auto* whole = std::get_if<Int>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*large);
  throw ValueError(fmt::format("the text {} where a number is needed", quote(to_text(value))));
}

bool is_true(const Value& value) { return as_double(value) != 0; }

std::optional<Int> as_whole(const Value& value) {
  if (const auto* whole = std::get_if<Int>(&value)) return *whole;
  constexpr double kLargestExact = 9007199254740992.0;  // 2^53
  const auto* real = std::get_if<double>(&value);
  if (real != nullptr && std::abs(*real) <= kLargestExact && *real == std::floor(*real))
    return static_cast<Int>(*real);
  return std::nullopt;
}

Value add(const Value& a, const Value& b) {
  return combine(
      a, b, [](Int x, Int y, Int* result) { return __builtin_add_overflow(x, y, result); },
      std::plus<>());
}

Value subtract(const Value& a, const Value& b) {
  return combine(
      a, b, [](Int x, Int y, Int* result) { return __builtin_sub_overflow(x, y, result); },
      std::minus<>());
}

Value multiply(const Value& a, const Value& b) {
  return combine(
      a, b, [](Int x, Int y, Int* result) { return __builtin_mul_overflow(x, y, result); },
      std::multiplies<>());
}

Value divide(const Value& a, const Value& b) {
  check_divisor(b);
  const bool exact =
      std::holds_alternative<Int>(a) && std::holds_alternative<Int>(b) && !is_true(modulo(a, b));
  return combine(exact ? a : Value(as_double(a)), b, floor_quotient, std::divides<>());
}

Value floor_divide(const Value& a, const Value& b) {
  check_divisor(b);
  return combine(a, b, floor_quotient, [](double x, double y) { return std::floor(x / y); });
}

Value ceil_divide(const Value& a, const Value& b) {
  return add(floor_divide(a, b), Int{is_true(modulo(a, b)) ? 1 : 0});
}

Value modulo(const Value& a, const Value& b) {
  check_divisor(b);
  return combine(a, b, floor_remainder,
                 [](double x, double y) { return x - y * std::floor(x / y); });
}

Value power(const Value& a, const Value& b) {
  if (as_double(b) < 0) check_divisor(a);
  return combine(as_double(b) < 0 ? Value(as_double(a)) : a, b, whole_power,
                 [](double x, double y) { return std::pow(x, y); });
}

Value shift_left(const Value& a, const Value& b) { return multiply(a, shift_factor(a, b)); }

Value shift_right(const Value& a, const Value& b) { return floor_divide(a, shift_factor(a, b)); }

bool is_less(const Value& a, const Value& b) {
  if (std::holds_alternative<Int>(a) && std::holds_alternative<Int>(b))
    return std::get<Int>(a) < std::get<Int>(b);
  return as_double(a) < as_double(b);
}

bool is_equal(const Value& a, const Value& b) {
  if (a.index() == b.index()) return a == b;
  if (std::holds_alternative<std::string_view>(a) || std::holds_alternative<std::string_view>(b))
    return false;
  return as_double(a) == as_double(b);
}

Value take_number(std::string_view& text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  const std::size_t length =
      hexadecimal ? std::min(text.find_first_not_of("0123456789abcdefABCDEF_"), text.size())
                  : decimal_length(text);
  const Value number = parse_digits(std::string(text.substr(0, length)), hexadecimal ? 16 : 10);
  text.remove_prefix(length);

  const std::string_view rest = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
  const std::string suffix = lower_case(word);
  const bool attached = rest.size() == text.size();
  constexpr std::array<std::string_view, 4> kUnits{"b", "kib", "mib", "gib"};
  if (const auto* unit = std::ranges::find(kUnits, suffix); unit != kUnits.end()) {
    text = rest.substr(word.size());
    const Value bytes = multiply(number, Int{1} << 10 * (unit - kUnits.begin()));
    return as_whole(bytes) ? Value(*as_whole(bytes)) : bytes;
  }
  if (suffix == "kb" || suffix == "mb" || suffix == "gb" ||
      (attached && (suffix == "k" || suffix == "m" || suffix == "g"))) {
    throw ValueError(
        fmt::format("the unit {}, which could mean 1000 or 1024 (write KiB, MiB or GiB)", word));
  }
  if (!attached || suffix.empty()) return number;
  const bool c_suffix = std::holds_alternative<double>(number)
                            ? suffix == "f"
                            : suffix.find_first_not_of("ul") == std::string::npos;
  if (!c_suffix) throw ValueError(fmt::format("the unknown suffix {} on a number", quote(word)));
  text.remove_prefix(word.size());
  return number;
}

}  // namespace launchtune
