#pragma once

#include <cstddef>
#include <vector>

#include "record/run.h"

namespace launchtune {

/// Medians closer than this are a tie, however sharp their intervals.
constexpr double kTieMargin = 0.005;

/// Whether `other` shares a rank with `fastest`: within the margin, or with an interval that reaches it.
bool ties_with(const Timing& fastest, const Timing& other);

/// The ok rows, fastest first.
std::vector<std::size_t> rows_by_time(const Sweep& sweep);

/// Gives every ok row its rank, 1, 2, 3 with no gaps, and clears the others'.
void assign_ranks(Sweep& sweep);

/// The row of rank 1 to recommend, by the rule in docs/method.md. The sweep must have a ranked row.
std::size_t recommend(const Sweep& sweep);

/// Ranks the sweep and gives it a verdict, or none if no row is ok.
void judge(Sweep& sweep);

}  // namespace launchtune
