// Expressions as C++, for the exported header.

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "base/text.h"
#include "plan/spec/expression.h"
#include "plan/spec/formula.h"

namespace launchtune {
namespace {

std::string number_as_cpp(const Value& number) {
  const auto* real = std::get_if<double>(&number);
  if (real == nullptr)
    return to_text(number) + (std::holds_alternative<std::uint64_t>(number) ? "ULL" : "LL");
  return std::isinf(*real) ? "HUGE_VAL" : fmt::format("{:.17e}", *real);
}

std::string operation_as_cpp(std::string_view symbol, const std::string& left,
                             const std::string& right) {
  static const std::map<std::string_view, const char*> kForms{
      {"/", "(1.0 * {0} / {1})"},
      {"//", "math::floor_div({0}, {1})"},
      {"%", "math::modulo({0}, {1})"},
      {"**", "std::pow(1.0 * {0}, 1.0 * {1})"},
      {"<<", "(math::whole({0}) * (1LL << math::whole({1})))"},
      {">>", "(math::whole({0}) >> math::whole({1}))"},
      {"not", "(1LL * ({0} == 0))"},
      {"ceil_div", "(-math::floor_div(-{0}, {1}))"},
      {"min", "math::least({0}, {1})"},
      {"max", "math::most({0}, {1})"},
      {"abs", "std::abs({0})"},
      {"floor", "math::whole(std::floor({0}))"},
      {"ceil", "math::whole(std::ceil({0}))"},
      {"sqrt", "std::sqrt({0})"},
      {"sin", "std::sin({0})"},
      {"cos", "std::cos({0})"}};
  const auto form = kForms.find(symbol);
  return form != kForms.end() ? fmt::format(fmt::runtime(form->second), left, right)
                              : fmt::format("({} {} {})", left, symbol, right);
}

std::string term_as_cpp(const Term& term, const std::vector<std::string>& names) {
  std::vector<std::string> parts;
  parts.reserve(term.operands.size());
  for (const Term& operand : term.operands) parts.push_back(term_as_cpp(operand, names));
  switch (term.kind) {
    case Term::Kind::number:
      return term.number == Value(std::int64_t{-1}) ? "(-1LL)" : number_as_cpp(term.number);
    case Term::Kind::text:
      return fmt::format("std::string_view({})", cpp_literal(term.text));
    case Term::Kind::name:
      return names.at(term.slot);
    case Term::Kind::choose:
      return fmt::format("({} != 0 ? {} : {})", parts[1], parts[0], parts[2]);
    case Term::Kind::all:
    case Term::Kind::any:
      return fmt::format("(1LL * ({} != 0))",
                         join(parts, term.kind == Term::Kind::all ? " != 0 && " : " != 0 || "));
    case Term::Kind::compare:
      for (std::size_t i = 0; i < term.operations.size(); ++i)
        parts[i] = operation_as_cpp(term.operations[i].symbol, parts[i], parts[i + 1]);
      parts.pop_back();
      return fmt::format("(1LL * ({}))", join(parts, " && "));
    case Term::Kind::fold:
      break;
  }
  for (std::size_t i = 0; i < term.operations.size(); ++i)
    parts[0] = operation_as_cpp(term.operations[i].symbol, parts[0], parts[i + 1]);
  return parts[0];
}

}  // namespace

const std::string_view kExpressionHelpers =
    R"(// The arithmetic of the config's expressions: division rounds down, as in Python.
namespace math {
template <class A>
constexpr long long whole(A a) { return static_cast<long long>(a); }
template <class A, class B>
constexpr auto least(A a, B b) { return b < a ? b : a; }
template <class A, class B>
constexpr auto most(A a, B b) { return a < b ? b : a; }
template <class A, class B>
constexpr auto floor_div(A a, B b) {
  if constexpr (std::is_integral_v<decltype(a / b)>) return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  else return std::floor(a / b);
}
template <class A, class B>
constexpr auto modulo(A a, B b) { return a - floor_div(a, b) * b; }
}  // namespace math
)";

std::string Expression::to_cpp(const std::vector<std::string>& names) const {
  return term_as_cpp(formula_->root, names);
}

}  // namespace launchtune
