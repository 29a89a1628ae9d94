// Interval arithmetic over a Formula, which lets a condition rule out a partial choice of values.

#include <algorithm>
#include <cmath>

#include "plan/spec/expression.h"
#include "plan/spec/formula.h"

namespace launchtune {
namespace {

constexpr Bounds kFalse{0, 0};
constexpr Bounds kTrue{1, 1};
constexpr Bounds kEither{0, 1};

bool is_known(Bounds bounds) { return std::isfinite(bounds.least) && std::isfinite(bounds.most); }
bool may_be_false(Bounds bounds) { return bounds.least <= 0 && bounds.most >= 0; }
bool may_be_true(Bounds bounds) { return bounds.least != 0 || bounds.most != 0; }
Bounds truth_of(bool can_fail, bool can_hold) {
  return !can_hold ? kFalse : can_fail ? kEither : kTrue;
}

/// Past this, a double no longer holds every integer.
Bounds exact_or_unknown(double least, double most) {
  return least > -0x1p53 && most < 0x1p53 ? Bounds{least, most} : Bounds();
}

/// For an operation that only rises or only falls with each operand.
template <class Operation>
Bounds at_corners(Bounds a, Bounds b, Operation operation) {
  const auto [least, most] = std::minmax({operation(a.least, b.least), operation(a.least, b.most),
                                          operation(a.most, b.least), operation(a.most, b.most)});
  return exact_or_unknown(least, most);
}

Bounds combine(std::string_view symbol, Bounds a, Bounds b) {
  if (symbol == "not") return truth_of(may_be_true(a), may_be_false(a));
  if (!is_known(a) || !is_known(b)) return {};
  if (symbol == "+") return at_corners(a, b, std::plus());
  if (symbol == "-") return at_corners(a, b, std::minus());
  if (symbol == "*") return at_corners(a, b, std::multiplies());
  if (symbol == "min") return {std::min(a.least, b.least), std::min(a.most, b.most)};
  if (symbol == "max") return {std::max(a.least, b.least), std::max(a.most, b.most)};
  if (b.least <= 0) return {};
  if (symbol == "%") return {0, b.most};
  const Bounds quotient = at_corners(a, b, std::divides());
  if (symbol == "/") return quotient;
  if (symbol == "//" || symbol == "ceil_div")
    return {std::floor(quotient.least) - 1, std::ceil(quotient.most) + 1};
  return {};
}

Bounds compare_bounds(std::string_view symbol, Bounds a, Bounds b) {
  if (!is_known(a) || !is_known(b)) return kEither;
  if (symbol[0] == '>') std::swap(a, b);
  const bool may_differ = a.least != b.most || a.most != b.least;
  const bool may_meet = a.least <= b.most && b.least <= a.most;
  if (symbol == "==") return truth_of(may_differ, may_meet);
  if (symbol == "!=") return truth_of(may_meet, may_differ);
  return symbol.ends_with('=') ? truth_of(a.most > b.least, a.least <= b.most)
                               : truth_of(a.most >= b.least, a.least < b.most);
}

Bounds bounds_of(const Term& term, const std::vector<Bounds>& slots) {
  if (term.kind == Term::Kind::number) return Bounds::of(term.number);
  if (term.kind == Term::Kind::name) return slots[term.slot];
  if (term.kind == Term::Kind::text || term.kind == Term::Kind::choose) return {};
  const bool any = term.kind == Term::Kind::any;
  Bounds truth = any ? kFalse : kTrue;
  Bounds last;
  for (std::size_t i = 0; i < term.operands.size(); ++i) {
    const Bounds operand = bounds_of(term.operands[i], slots);
    if (term.kind == Term::Kind::fold) {
      last = i == 0 ? operand : combine(term.operations[i - 1].symbol, last, operand);
      continue;
    }
    const Bounds part = term.kind != Term::Kind::compare
                            ? truth_of(may_be_false(operand), may_be_true(operand))
                        : i == 0 ? kTrue
                                 : compare_bounds(term.operations[i - 1].symbol, last, operand);
    truth = combine(any ? "max" : "min", truth, part);
    last = operand;
  }
  return term.kind == Term::Kind::fold ? last : truth;
}

}  // namespace

Bounds Bounds::of(const Value& value) {
  if (!std::holds_alternative<std::int64_t>(value) && !std::holds_alternative<double>(value))
    return {};
  return exact_or_unknown(as_double(value), as_double(value));
}

bool Expression::may_hold(const std::vector<Bounds>& slots) const {
  return may_be_true(bounds_of(formula_->root, slots));
}

}  // namespace launchtune
