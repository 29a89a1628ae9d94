#pragma once

// A kernel across its problem sizes, in sentences and a table, shared by the formats that people
// read.

#include <string>
#include <vector>

#include "results/analysis/scaling.h"
#include "results/analysis/size_ranges.h"
#include "results/report/table.h"

namespace launchtune {

/// "axpy  across 8 sizes".
std::string scaling_heading(const Scaling& scaling);

/// The one configuration to ship, and then where each curve turns from flat to linear.
std::vector<std::string> scaling_answer(const Run& run, const Scaling& scaling);

/// A line for each size: its best configuration, and what the single one loses there.
Table scaling_table(const Run& run, const Scaling& scaling);

/// What the rule lost on a size that it had not seen.
std::string left_out_sentence(const RangeRule& rule);

}  // namespace launchtune
