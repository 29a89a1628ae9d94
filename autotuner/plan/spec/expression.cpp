#include "plan/spec/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "plan/spec/formula.h"

namespace launchtune {
namespace {

struct Unbound {
  std::size_t slot;
};

Value value_of(const Term& term, const Bindings& bindings);

bool comparisons_hold(const Term& term, const Bindings& bindings) {
  Value left = value_of(term.operands[0], bindings);
  for (std::size_t i = 0; i < term.operations.size(); ++i) {
    const Value right = value_of(term.operands[i + 1], bindings);
    if (!is_true(term.operations[i].apply(left, right))) return false;
    left = right;
  }
  return true;
}

Value value_of(const Term& term, const Bindings& bindings) {
  const auto holds = [&](const Term& operand) { return is_true(value_of(operand, bindings)); };
  switch (term.kind) {
    case Term::Kind::number:
      return term.number;
    case Term::Kind::text:
      return std::string_view(term.text);
    case Term::Kind::name:
      if (std::holds_alternative<std::monostate>(bindings[term.slot])) throw Unbound{term.slot};
      return bindings[term.slot];
    case Term::Kind::compare:
      return std::int64_t{comparisons_hold(term, bindings) ? 1 : 0};
    case Term::Kind::all:
      return std::int64_t{std::ranges::all_of(term.operands, holds) ? 1 : 0};
    case Term::Kind::any:
      return std::int64_t{std::ranges::any_of(term.operands, holds) ? 1 : 0};
    case Term::Kind::choose:
      return value_of(term.operands[holds(term.operands[1]) ? 0 : 2], bindings);
    case Term::Kind::fold:
      break;
  }
  Value result = value_of(term.operands[0], bindings);
  for (std::size_t i = 0; i < term.operations.size(); ++i) {
    result = term.operations[i].apply(result, value_of(term.operands[i + 1], bindings));
  }
  return result;
}

}  // namespace

Expression::Expression(std::string_view text, const Location& where, const Scope& scope,
                       unsigned allowed)
    : formula_(std::make_shared<const Formula>(parse_formula(text, where, scope, allowed))) {}

Value Expression::evaluate(const Bindings& bindings) const {
  try {
    return value_of(formula_->root, bindings);
  } catch (const ValueError& error) {
    fail(bindings, error.what(), "Change the expression, or leave these values out of the sweep.");
  } catch (const Unbound& unbound) {
    const Name& name = *std::ranges::find(formula_->names, unbound.slot, &Name::slot);
    throw InputError(
        where(), fmt::format("{} has no value in {}", name.text, quote(formula_->text)),
        name.source == kFromDevice ? "With no GPU to ask, give --device-sms (an H100 SXM has 132)."
        : name.source == kFromGrid
            ? "Give `threads` or `grid` in the config, or compute this in the registration."
            : fmt::format("Give the value that you ship: `baseline: {{parameters: {{{}: ...}}}}`.",
                          name.text));
  }
}

double Expression::number(const Bindings& bindings) const {
  try {
    return as_double(evaluate(bindings));
  } catch (const ValueError& error) {
    fail(bindings, error.what(), "Give a number.");
  }
}

std::int64_t Expression::integer(const Bindings& bindings, std::string_view what,
                                 std::int64_t least, std::int64_t most) const {
  const Value value = evaluate(bindings);
  const std::optional<std::int64_t> whole = as_whole(value);
  if (whole && *whole >= least && *whole <= most) return *whole;
  const double real = number(bindings);
  if (real != std::floor(real)) {
    fail(bindings, fmt::format("{} must be a whole number, but is {}", what, real),
         "`/` keeps the fraction: use `//` to round down, or ceil_div(a, b) to round up.");
  }
  fail(bindings, fmt::format("{} is out of range: {}", what, to_text(value)),
       fmt::format("Give {} to {}.", least, most));
}

bool Expression::uses(unsigned sources) const {
  return std::ranges::any_of(formula_->names,
                             [&](const Name& name) { return (name.source & sources) != 0; });
}

bool Expression::uses_slot(std::size_t slot) const {
  return std::ranges::find(formula_->names, slot, &Name::slot) != formula_->names.end();
}

std::optional<std::size_t> Expression::lone_slot() const {
  const Term& root = formula_->root;
  return root.kind == Term::Kind::name ? std::optional(root.slot) : std::nullopt;
}

const Location& Expression::where() const { return formula_->where; }

const std::string& Expression::text() const { return formula_->text; }

void Expression::fail(const Bindings& bindings, const std::string& problem,
                      const std::string& remedy) const {
  std::vector<std::string> values;
  for (const Name& name : formula_->names)
    values.push_back(name.text + "=" + printable(to_text(bindings[name.slot])));
  throw InputError(where(),
                   fmt::format("{} in {}{}{}", problem, quote(formula_->text),
                               values.empty() ? "" : " with ", join(values, ", ")),
                   remedy);
}

TextTemplate::TextTemplate(std::string_view text, const Location& where, const Scope& scope,
                           unsigned allowed)
    : where_(where) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool brace = c == '{' || c == '}';
    if (!brace || (at + 1 < text.size() && text[at + 1] == c)) {
      texts_.back() += c;
      if (brace) ++at;
      continue;
    }
    const std::size_t end = text.find('}', at);
    if (c == '}' || end == std::string_view::npos) {
      throw InputError(where, fmt::format("a brace is not matched in {}", quote(text)),
                       "Write {expression} for a value, and {{ or }} for a brace.");
    }
    expressions_.emplace_back(text.substr(at + 1, end - at - 1), where, scope, allowed);
    texts_.emplace_back();
    at = end;
  }
}

std::string TextTemplate::render(const Bindings& bindings, const SpelledValues& spellings) const {
  std::string text = texts_[0];
  for (std::size_t i = 0; i < expressions_.size(); ++i) {
    const Value value = expressions_[i].evaluate(bindings);
    const std::optional<std::size_t> slot = expressions_[i].lone_slot();
    text += slot && spellings.contains(*slot)
                ? spellings.at(*slot)
                : to_text(as_whole(value) ? Value(*as_whole(value)) : value);
    text += texts_[i + 1];
  }
  return text;
}

bool TextTemplate::uses(unsigned sources) const {
  return std::ranges::any_of(expressions_,
                             [&](const Expression& each) { return each.uses(sources); });
}

bool TextTemplate::uses_slot(std::size_t slot) const {
  return std::ranges::any_of(expressions_,
                             [&](const Expression& each) { return each.uses_slot(slot); });
}

}  // namespace launchtune
