// What was tuned must be what ships. NVRTC, and ptxas on one kernel alone, are quicker than a
// user's build and mostly give the same code. So the rows that matter are also built as the user
// will.
#pragma once

#include <cstddef>

#include "measure/measurements.h"

namespace launchtune {

/// Starts that build for a row, unless it has that code already.
void start_shipped_build(const SweepPlan& plan, std::size_t row, BuildQueue& queue,
                         bool urgent = false);

/// Waits so long at most for that build. Returns whether it is done, or not needed.
bool await_shipped_build(const SweepPlan& plan, std::size_t row, BuildQueue& queue, double seconds);

/// Starts it for every variant before the winner is known, if there is a core for each.
void start_shipped_builds_ahead(const SweepPlan& plan, BuildQueue& queue);

/// Waits for the builds of these rows. Returns those whose code is other than they have, unless the
/// config insists on NVRTC.
std::vector<std::size_t> rows_built_otherwise(const SweepPlan& plan, std::vector<std::size_t> rows,
                                              BuildQueue& queue);

/// The timed rows that could reach the final, the fastest first, with at most so many variants.
std::vector<std::size_t> leading_rows(const SweepPlan& plan, const Sweep& sweep,
                                      std::size_t most_variants);

/// Warns where the recommended row or the baseline is still not the code that ships.
void warn_of_other_code(const SweepPlan& plan, std::size_t best, Measurements& measured,
                        BuildQueue& queue);

}  // namespace launchtune
