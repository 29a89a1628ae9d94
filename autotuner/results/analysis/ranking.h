#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// Medians closer than this are a tie, however sharp their intervals.
constexpr double kTieMargin = 0.005;

/// Whether `other` shares a rank with `fastest`: its interval reaches that one's, or the data
/// cannot show it to be the margin behind. Judged by its median alone, a row on the margin would
/// change rank in every other run.
bool ties_with(const Timing& fastest, const Timing& other);

/// The ok rows, fastest first.
std::vector<std::size_t> rows_by_time(const Sweep& sweep);

/// Whether two rows have the same code and launch.
bool are_twins(const Sweep& sweep, std::size_t one, std::size_t other);

/// The diagnosis or the timeline of this row and step, or of a twin's. Null if there is none.
template <class Record>
const Record* find_for(const Sweep& sweep, const std::vector<Record>& all, std::size_t row,
                       std::optional<StepIndex> step) {
  const auto found = std::ranges::find_if(all, [&](const Record& each) {
    return each.step == step && are_twins(sweep, each.row, row);
  });
  return found != all.end() ? &*found : nullptr;
}

/// These rows, without those that are not ok or are twins of an earlier one.
std::vector<std::size_t> distinct_ok_rows(const Sweep& sweep, const std::vector<std::size_t>& rows);

/// Gives every ok row its rank, 1, 2, 3 with no gaps, and clears the others'.
void assign_ranks(Sweep& sweep);

/// The row to recommend, by the rule in docs/method.md. It has rank 1 unless the output check is
/// weak, or a file-wide flag gains too little. The sweep must have an ok row.
std::size_t recommend(const Sweep& sweep);

/// Ranks the sweep and gives it a verdict, or none if no row is ok.
void judge(Sweep& sweep);

}  // namespace launchtune
