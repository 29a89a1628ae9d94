#pragma once

// From counters to causes. docs/diagnosis.md gives the rules and their thresholds.

#include <optional>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// What to diagnose, with no counters yet: the recommended row, the baseline, the best row at the
/// highest occupancy, a step that has won its challenge, and the fastest step of the one among
/// those rows that more warps slow most. The sweep must have a verdict.
std::vector<Diagnosis> choose_subjects(const Sweep& sweep);

/// Gives each of the sweep's diagnoses its findings, of which there is always one.
void diagnose(Sweep& sweep, int sms);

/// Judges a stored run's ladders and counters by today's rules, for a report in words.
Run explained_afresh(Run run);

}  // namespace launchtune
