#pragma once

// A comparison in sentences, shared by its formats.

#include "results/analysis/comparison.h"
#include "results/report/changes.h"
#include "results/report/table.h"

namespace launchtune {

/// "PASS: ..." or "FAIL: ...".
std::string headline(const Comparison& comparison);

/// Which runs they are, and what differs between their machines.
std::vector<std::string> describe_runs(const Comparison& comparison);

/// "flux n=100", with its role if a sweep can have two.
std::string pair_name(const Pair& pair);

std::vector<Difference> pair_differences(const Pair& pair);

/// What became of it, what changed with that, and whether another configuration is now better. It
/// may be empty.
std::string explain_pair(const Pair& pair);

Table comparison_table(const Comparison& comparison);

}  // namespace launchtune
