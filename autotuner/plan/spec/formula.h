#pragma once

// The syntax tree behind an Expression.

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "plan/spec/scope.h"
#include "plan/spec/value.h"

namespace launchtune {

struct Term {
  struct Operation {
    std::string_view symbol;  ///< The operator or the function, as it is written.
    Value (*apply)(const Value&, const Value&);
  };
  enum class Kind {
    number,
    text,
    name,
    fold,     ///< operands[0], combined with each later operand by its operation
    compare,  ///< true if each operation holds between its neighbours
    all,
    any,
    choose,  ///< operands[0] if operands[1], else operands[2]
  };

  Kind kind = Kind::number;
  Value number;
  std::string text;
  std::size_t slot = 0;
  std::vector<Term> operands;
  std::vector<Operation> operations;
};

struct Formula {
  std::string text;
  Location where;
  Term root;
  std::vector<Name> names;  ///< Each name that it uses, once.
};

/// Throws InputError for bad syntax, for an unknown name, and for a name outside the `allowed`
/// Sources.
Formula parse_formula(std::string_view text, const Location& where, const Scope& scope,
                      unsigned allowed);

}  // namespace launchtune
