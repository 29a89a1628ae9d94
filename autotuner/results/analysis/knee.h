#pragma once

#include <cstddef>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// The fastest ok row at each level of theoretical occupancy, from the lowest level to the highest.
std::vector<std::size_t> frontier(const Sweep& sweep);

/// Whether the intervals allow `time` to lie on either side of `factor` times `best`.
bool straddles(const Timing& time, const Timing& best, double factor);

struct Knee {
  double occupancy = 0;
  bool is_lowest = false;
  AboveKnee above = AboveKnee::nothing_higher;
  bool borderline = false;
};

/// The lowest level within the sweep's tolerance of the best, and what lies above it. The sweep
/// must have an ok row.
Knee find_knee(const Sweep& sweep);

}  // namespace launchtune
