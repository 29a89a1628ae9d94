#pragma once

#include <deque>
#include <optional>

#include "sweep/bench.h"
#include "sweep/progress.h"

namespace launchtune {

/// Reads achieved occupancy for every ok row, in launches of their own. If counters cannot be read, it stops and
/// returns the cause and the remedy.
std::optional<Error> read_counters(Rig& rig, std::deque<SweepPlan>& plans, const Progress& progress);

}  // namespace launchtune
