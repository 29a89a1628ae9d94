#include "plan/spec/formula.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "base/text.h"
#include "plan/spec/limits.h"

namespace launchtune {
namespace {

using Int = std::int64_t;

Value truth(bool holds) { return Int{holds ? 1 : 0}; }

Value whole_if_exact(double real) { return as_whole(real) ? Value(*as_whole(real)) : Value(real); }

Value checked(double real) {
  if (std::isnan(real)) throw ValueError("a result that is not a number");
  return real;
}

using Operator = Term::Operation;

// Longer symbols come before those that they begin with.
constexpr std::array<Operator, 6> kComparisons{{
    {"<=", [](const Value& a, const Value& b) { return truth(!is_less(b, a)); }},
    {">=", [](const Value& a, const Value& b) { return truth(!is_less(a, b)); }},
    {"==", [](const Value& a, const Value& b) { return truth(is_equal(a, b)); }},
    {"!=", [](const Value& a, const Value& b) { return truth(!is_equal(a, b)); }},
    {"<", [](const Value& a, const Value& b) { return truth(is_less(a, b)); }},
    {">", [](const Value& a, const Value& b) { return truth(is_less(b, a)); }},
}};
constexpr std::array<Operator, 2> kShifts{{{"<<", shift_left}, {">>", shift_right}}};
constexpr std::array<Operator, 2> kSums{{{"+", add}, {"-", subtract}}};
constexpr std::array<Operator, 4> kProducts{
    {{"*", multiply}, {"//", floor_divide}, {"/", divide}, {"%", modulo}}};

/// A function of one argument ignores the second.
struct Function {
  std::string_view name;
  std::size_t fewest;
  std::size_t most;
  decltype(Operator::apply) apply;
};

constexpr std::array<Function, 9> kFunctions{{
    {"ceil_div", 2, 2, ceil_divide},
    {"min", 2, kLongestExpression,
     [](const Value& a, const Value& b) { return is_less(b, a) ? b : a; }},
    {"max", 2, kLongestExpression,
     [](const Value& a, const Value& b) { return is_less(a, b) ? b : a; }},
    {"abs", 1, 1,
     [](const Value& a, const Value&) { return as_double(a) < 0 ? subtract(Int{0}, a) : a; }},
    {"floor", 1, 1,
     [](const Value& a, const Value&) {
       return as_whole(a) ? a : whole_if_exact(std::floor(as_double(a)));
     }},
    {"ceil", 1, 1,
     [](const Value& a, const Value&) {
       return as_whole(a) ? a : whole_if_exact(std::ceil(as_double(a)));
     }},
    {"sqrt", 1, 1, [](const Value& a, const Value&) { return checked(std::sqrt(as_double(a))); }},
    {"sin", 1, 1, [](const Value& a, const Value&) { return checked(std::sin(as_double(a))); }},
    {"cos", 1, 1, [](const Value& a, const Value&) { return checked(std::cos(as_double(a))); }},
}};

Term constant(Value value) { return {.number = value}; }

Term binary(Term left, Term::Operation operation, Term right) {
  Term term{.kind = Term::Kind::fold, .operations = {operation}};
  term.operands.push_back(std::move(left));
  term.operands.push_back(std::move(right));
  return term;
}

/// Recursive descent, with Python's precedence.
class Parser {
 public:
  Parser(Formula& formula, const Scope& scope, unsigned allowed)
      : formula_(formula), scope_(scope), allowed_(allowed), rest_(trim(formula.text)) {}

  Term parse() {
    Term term = choice();
    if (!rest_.empty()) unexpected();
    return term;
  }

 private:
  using Level = Term (Parser::*)();

  [[noreturn]] void fail(const std::string& problem, const std::string& remedy) const {
    throw InputError(formula_.where, fmt::format("{} in {}", problem, quote(formula_.text)),
                     remedy);
  }

  [[noreturn]] void unexpected() const {
    if (rest_.empty())
      fail("a missing end", "Complete the expression. If it holds a comma, quote it.");
    std::string remedy = "Write a number, or an expression such as `ceil_div(n, block.x)`.";
    if (rest_[0] == '^') remedy = "Write `**` for a power.";
    if (rest_[0] == '=') remedy = "Write `==` to compare.";
    if (rest_[0] == ',')
      remedy = "Write 1_000 for a thousand, 0.5 for a half, and [a, b] for a list.";
    if (rest_[0] == '{')
      remedy = "Leave out the braces: they are needed only in `entry`, `define` and file names.";
    fail(fmt::format("unexpected {}", quote(rest_)), remedy);
  }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    const std::string_view after = rest_.substr(token.size());
    if (is_word_character(token.back()) && !after.empty() && is_word_character(after[0]))
      return false;
    rest_ = trim(after);
    return true;
  }

  /// Parses one level further in, and bounds the recursion.
  Term nested(Level level) {
    if (++depth_ > kDeepestNesting)
      fail(fmt::format("nesting more than {} deep", kDeepestNesting), "Simplify it.");
    Term term = (this->*level)();
    --depth_;
    return term;
  }

  static Term collapse(Term term) {
    return term.operands.size() == 1 ? std::move(term.operands[0]) : std::move(term);
  }

  Term chain(Term::Kind kind, std::span<const Operator> operators, Level operand) {
    Term term{.kind = kind};
    for (;;) {
      term.operands.push_back((this->*operand)());
      const auto next = std::ranges::find_if(
          operators, [&](const Operator& candidate) { return take(candidate.symbol); });
      if (next == operators.end()) return collapse(std::move(term));
      term.operations.push_back(*next);
    }
  }

  Term logic(Term::Kind kind, std::string_view word, std::string_view symbol, Level operand) {
    Term term{.kind = kind};
    do {
      term.operands.push_back((this->*operand)());
    } while (take(word) || take(symbol));
    return collapse(std::move(term));
  }

  Term choice() {
    Term term{.kind = Term::Kind::choose};
    term.operands.push_back(disjunction());
    if (take("if")) {
      term.operands.push_back(disjunction());
      if (!take("else")) unexpected();
      term.operands.push_back(nested(&Parser::choice));
    }
    return collapse(std::move(term));
  }

  Term disjunction() { return logic(Term::Kind::any, "or", "||", &Parser::conjunction); }
  Term conjunction() { return logic(Term::Kind::all, "and", "&&", &Parser::negation); }

  Term negation() {
    if (!take("not")) return chain(Term::Kind::compare, kComparisons, &Parser::shift);
    return binary(nested(&Parser::negation),
                  {"not", [](const Value& a, const Value&) { return truth(!is_true(a)); }},
                  constant(Int{0}));
  }

  Term shift() { return chain(Term::Kind::fold, kShifts, &Parser::sum); }
  Term sum() { return chain(Term::Kind::fold, kSums, &Parser::product); }
  Term product() { return chain(Term::Kind::fold, kProducts, &Parser::signed_term); }

  Term signed_term() {
    if (take("-")) return binary(constant(Int{-1}), {"*", multiply}, nested(&Parser::signed_term));
    if (take("+")) return nested(&Parser::signed_term);
    Term base = atom();
    return take("**") ? binary(std::move(base), {"**", power}, nested(&Parser::signed_term)) : base;
  }

  Term atom() {
    if (take("(")) {
      Term inner = nested(&Parser::choice);
      if (!take(")")) unexpected();
      return inner;
    }
    if (rest_.empty()) unexpected();
    if (rest_[0] == '"' || rest_[0] == '\'') return text();
    if (is_digit(rest_[0]) || (rest_[0] == '.' && rest_.size() > 1 && is_digit(rest_[1])))
      return number();

    const std::string_view word(rest_.begin(), std::ranges::find_if(rest_, [](char c) {
                                  return !is_word_character(c) && c != '.';
                                }));
    if (word.empty()) unexpected();
    rest_ = trim(rest_.substr(word.size()));
    return take("(") ? call(word) : name(word);
  }

  Term text() {
    const std::size_t end = rest_.find(rest_[0], 1);
    if (end == std::string_view::npos) fail("a quote that is not closed", "Close it.");
    Term term{.kind = Term::Kind::text, .text = std::string(rest_.substr(1, end - 1))};
    rest_ = trim(rest_.substr(end + 1));
    return term;
  }

  Term number() {
    try {
      const Value value = take_number(rest_);
      rest_ = trim(rest_);
      return constant(value);
    } catch (const ValueError& error) {
      fail(error.what(),
           "Write numbers like 1000000, 1_000_000, 1e6, 0x100 or 48KiB, within 64 bits.");
    }
  }

  Term call(std::string_view word) {
    const auto* function = std::ranges::find(kFunctions, word, &Function::name);
    if (function == kFunctions.end()) {
      std::vector<std::string> known;
      known.reserve(kFunctions.size());
      for (const Function& each : kFunctions) known.emplace_back(each.name);
      fail(fmt::format("unknown function {}", quote(word)), suggest(word, known));
    }
    Term term{.kind = Term::Kind::fold};
    do {
      term.operands.push_back(nested(&Parser::choice));
    } while (take(","));
    if (!take(")")) unexpected();
    if (term.operands.size() < function->fewest || term.operands.size() > function->most) {
      fail(fmt::format("{} for {}", counted(term.operands.size(), "argument"), word),
           fmt::format("Give it {}.", function->fewest));
    }
    if (function->most == 1) term.operands.push_back(constant(Int{0}));
    term.operations.assign(term.operands.size() - 1, {function->name, function->apply});
    return term;
  }

  Term name(std::string_view word) {
    const Name* found = scope_.find(word);
    if (found != nullptr && (found->source & allowed_) != 0) {
      if (std::ranges::find(formula_.names, word, &Name::text) == formula_.names.end())
        formula_.names.push_back(*found);
      return {.kind = Term::Kind::name, .slot = found->slot};
    }
    const std::string lower = lower_case(word);
    if (found == nullptr && (lower == "true" || lower == "false"))
      return constant(truth(lower == "true"));
    if (found == nullptr && (word == "inf" || lower == ".inf")) return constant(HUGE_VAL);
    if (found == nullptr && word == "pi") return constant(std::numbers::pi);

    std::vector<std::string> usable;
    for (const Name& each : scope_.names()) {
      if ((each.source & allowed_) != 0) usable.push_back(each.text);
    }
    if (usable.empty()) fail(fmt::format("the name {}", quote(word)), "Write a plain number here.");
    if (found == nullptr) fail(fmt::format("unknown name {}", quote(word)), suggest(word, usable));
    fail(fmt::format("{} has no value at this point,", word),
         fmt::format("Here you can use: {}.", join(usable, ", ")));
  }

  Formula& formula_;
  const Scope& scope_;
  unsigned allowed_;
  std::string_view rest_;
  std::size_t depth_ = 0;
};

}  // namespace

Formula parse_formula(std::string_view text, const Location& where, const Scope& scope,
                      unsigned allowed) {
  if (text.size() > kLongestExpression) {
    throw InputError(
        where, fmt::format("this expression is longer than {} characters", kLongestExpression),
        "Name its parts under `problem`.");
  }
  Formula formula{.text = std::string(text), .where = where};
  formula.root = Parser(formula, scope, allowed).parse();
  return formula;
}

}  // namespace launchtune
