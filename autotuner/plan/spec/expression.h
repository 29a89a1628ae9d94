#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "plan/spec/scope.h"
#include "plan/spec/value.h"

namespace launchtune {

struct Formula;

/// What a number lies within. By default nothing is known, not even that it is a number.
struct Bounds {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;

  static Bounds of(const Value& value);
};

/// A parsed expression of the config. Every failure, in parsing or in evaluation, is an InputError
/// at its line.
class Expression {
 public:
  /// `allowed` is the set of Sources that it may depend on.
  Expression(std::string_view text, const Location& where, const Scope& scope, unsigned allowed);

  [[nodiscard]] Value evaluate(const Bindings& bindings) const;
  [[nodiscard]] double number(const Bindings& bindings) const;
  [[nodiscard]] bool holds(const Bindings& bindings) const { return number(bindings) != 0; }
  /// False only if it holds for no values within these bounds, which are by slot.
  [[nodiscard]] bool may_hold(const std::vector<Bounds>& slots) const;
  /// A whole number from `least` to `most`. `what` names it in errors.
  [[nodiscard]] std::int64_t integer(const Bindings& bindings, std::string_view what,
                                     std::int64_t least, std::int64_t most) const;

  [[nodiscard]] bool uses(unsigned sources) const;
  [[nodiscard]] bool uses_slot(std::size_t slot) const;
  /// The slot of the name, if the expression is nothing else.
  [[nodiscard]] std::optional<std::size_t> lone_slot() const;
  [[nodiscard]] const Location& where() const;
  [[nodiscard]] const std::string& text() const;

  /// The same as C++, given the C++ for each slot. It calls what kExpressionHelpers defines.
  [[nodiscard]] std::string to_cpp(const std::vector<std::string>& names) const;

  /// Throws an InputError that shows this expression and the values of its names.
  [[noreturn]] void fail(const Bindings& bindings, const std::string& problem,
                         const std::string& remedy) const;

 private:
  std::shared_ptr<const Formula> formula_;
};

/// C++17 source for the functions that `Expression::to_cpp` calls, in a namespace `math`.
extern const std::string_view kExpressionHelpers;

/// Values as the config spells them, by slot: `true`, where an expression sees 1.
using SpelledValues = std::map<std::size_t, std::string>;

/// Text with `{expression}` inside. `{{` and `}}` are braces.
class TextTemplate {
 public:
  TextTemplate() = default;
  TextTemplate(std::string_view text, const Location& where, const Scope& scope, unsigned allowed);

  /// A name that stands alone in its braces is written as `spellings` has it.
  [[nodiscard]] std::string render(const Bindings& bindings,
                                   const SpelledValues& spellings = {}) const;
  [[nodiscard]] bool uses(unsigned sources) const;
  [[nodiscard]] bool uses_slot(std::size_t slot) const;
  [[nodiscard]] const Location& where() const { return where_; }

 private:
  Location where_;
  std::vector<std::string> texts_{""};  ///< One before each expression, and one at the end.
  std::vector<Expression> expressions_;
};

}  // namespace launchtune
