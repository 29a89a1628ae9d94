#pragma once

// What the grid lets be resident, and the one ladder that speaks for a sweep.

#include <optional>

#include "results/run.h"

namespace launchtune {

/// How many times the row's grid fills every SM, at this many resident blocks.
double waves_of(const Row& row, int blocks_per_sm, int sms);

/// A launchable row's occupancy on the fullest SM, given its grid. `sms` is 0 if it is not known.
double resident_occupancy(const Row& row, int sms);

/// The most that any timed row had resident, if the grid kept all of them from passing the knee.
std::optional<double> grid_ceiling(const Sweep& sweep, int sms);

/// The ladder of the recommended launch or, if that has no verdict, another of the same code. Null
/// if there is none. The sweep must have a verdict.
const Ladder* deciding_ladder(const Sweep& sweep);

/// The fastest timed row that had more resident than this, with fewer registers than `row`.
const Row* fastest_with_more(const Sweep& sweep, const Row& row, double occupancy, int sms);

}  // namespace launchtune
