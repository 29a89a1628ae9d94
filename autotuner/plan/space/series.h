#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plan/spec/spec.h"

namespace launchtune {

/// One value of a problem name or a parameter.
struct Choice {
  Value value;
  std::string text;  ///< As the compiler should see it.
};

/// The value of an item that is not a range.
Choice expand_choice(const SeriesItem& item, const Bindings& bindings);

/// The values of a list, with its ranges written out and repeats dropped. A range too long to sweep
/// is an InputError.
std::vector<Choice> expand_choices(const Series& series, const Bindings& bindings);

/// The values of one item, which must be whole numbers from `least` to `most`. `remedy` says why.
std::vector<std::int64_t> expand_integers(const SeriesItem& item, const Bindings& bindings,
                                          std::string_view what, std::int64_t least,
                                          std::int64_t most, const std::string& remedy);

/// Throws the InputError for a run with too many candidates, if `count` is too many.
void check_candidate_count(double count, const Location& where);

}  // namespace launchtune
