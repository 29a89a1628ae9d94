#pragma once

// Why the recommended launch beats the baseline. docs/diagnosis.md gives the rules.

#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// Of the recommended row or step, or null. The sweep must have a verdict.
const Diagnosis* diagnosis_of_winner(const Sweep& sweep);

/// Null if the baseline was not diagnosed.
const Diagnosis* diagnosis_of_baseline(const Sweep& sweep);

/// Whether something else is recommended than a baseline that has a time, and is faster than it.
bool beats_baseline(const Sweep& sweep);

/// What changed in the winner's favour, as clauses, the weightiest first. The winner must beat the
/// baseline. `sms` is 0 if it is not known.
std::vector<std::string> reasons_for_win(const Sweep& sweep, int sms);

}  // namespace launchtune
