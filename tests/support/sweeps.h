#pragma once

#include <vector>

#include "results/analysis/ranking.h"
#include "results/run.h"

namespace launchtune::test {

/// An ok row whose interval reaches `half_width` to each side.
inline Row timed_row(std::int64_t block, std::optional<int> cap, double occupancy, double us,
                     double half_width = 0.01) {
  return {.configuration = {{{block, 1, 1}, cap}},
          .status = Status::ok,
          .resources = Resources{"nvrtc", "hash", 32},
          .residency = Residency{4, occupancy, {"registers"}},
          .achieved_occupancy = 0.9 * occupancy,
          .time = Timing{us, us - half_width, us + half_width, true, {us}}};
}

/// A judged sweep whose first row is the baseline.
inline Sweep judged(std::vector<Row> rows) {
  Sweep sweep{
      .kernel = "k", .cache = "cold", .occupancy_api_threads = 1024, .rows = std::move(rows)};
  judge(sweep);
  return sweep;
}

}  // namespace launchtune::test
