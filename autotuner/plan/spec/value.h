#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

namespace launchtune {

/// What an expression yields. `monostate` is a name with no value here. `uint64_t` is only a
/// literal too large for int64, which can be passed to a kernel but takes part in no arithmetic.
/// Text points into the Spec.
using Value = std::variant<std::monostate, std::int64_t, std::uint64_t, double, std::string_view>;

/// An operation with no right answer. The expression that ran it adds the file and the line.
class ValueError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string to_text(const Value& value);

double as_double(const Value& value);
bool is_true(const Value& value);
/// The value as an integer, if it is a whole number that int64 holds exactly.
std::optional<std::int64_t> as_whole(const Value& value);

// Arithmetic in checked int64 where both sides are integers, and in double otherwise. Each throws
// ValueError on overflow or division by zero. Floor division and the remainder round down, as in
// Python.
Value add(const Value& a, const Value& b);
Value subtract(const Value& a, const Value& b);
Value multiply(const Value& a, const Value& b);
Value divide(const Value& a, const Value& b);
Value floor_divide(const Value& a, const Value& b);
Value ceil_divide(const Value& a, const Value& b);
Value modulo(const Value& a, const Value& b);
Value power(const Value& a, const Value& b);
Value shift_left(const Value& a, const Value& b);
Value shift_right(const Value& a, const Value& b);

bool is_less(const Value& a, const Value& b);
bool is_equal(const Value& a, const Value& b);

/// Reads the number at the front of `text` and removes it: 12, 012, 1_000, 0x10, 1.5, 1e6, 0.5f,
/// 48KiB.
Value take_number(std::string_view& text);

}  // namespace launchtune
