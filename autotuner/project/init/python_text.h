#pragma once

// The Python that T1 files hold in strings. It is parsed, and never run. Each function throws
// InputError, with no place, for what it does not know.

#include <map>
#include <string>
#include <vector>

#include "plan/spec/value.h"
#include "results/run.h"

namespace launchtune {

/// The items of lists, ranges and comprehensions, which may be joined by `+`. True and False are 1
/// and 0.
std::vector<Datum> python_values(const std::string& text);

/// An expression in a config's own syntax. Each key of `spellings` is replaced, written with no
/// spaces: a name, or one with what follows it in brackets, such as `ProblemSize[0]`. `in` and `not
/// in` are written out.
std::string python_to_expression(const std::string& text,
                                 const std::map<std::string, std::string>& spellings);

/// Text points into the datum.
Value value_in(const Datum& datum);

}  // namespace launchtune
