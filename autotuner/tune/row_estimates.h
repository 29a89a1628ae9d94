#pragma once

// Who needs more samples, and who is a finalist. Pure functions: docs/method.md gives the reasons
// for the numbers.

#include <cstddef>
#include <vector>

#include "base/statistics.h"
#include "measure/engine.h"

namespace launchtune {

/// What is known of a row. Times are in microseconds.
struct RowEstimate {
  std::size_t samples = 0;
  double least = 0;
  double median = 0;
  Interval interval;
  double rough = 0;
  double occupancy = 0;
  bool saw_last_round = false;  ///< Of the last final.
};

RowEstimate estimate_row(const Timing& time);

/// The row with the least median.
const RowEstimate& leader_of(const std::vector<RowEstimate>& estimates);

/// An occupancy level could hold the knee if its best row seems to be within this factor of the
/// best of all.
double near_ratio(double knee_tolerance);

/// The places in `estimates` of the rows that the race still cannot do without. `spread` is the
/// pooled one.
std::vector<std::size_t> still_racing(const std::vector<RowEstimate>& estimates, double spread,
                                      std::size_t min_samples, double knee_tolerance);

/// The places of the rows that may tie with the best, of the best at each occupancy level near it,
/// and of the best at the highest level, which the verdict quotes, if its time is vague.
std::vector<std::size_t> choose_finalists(const std::vector<RowEstimate>& estimates,
                                          double knee_tolerance);

/// The places of the rows that sat out any of the last final, and yet seem to tie with the best or
/// to lower the knee. The GPU may have slowed meanwhile.
std::vector<std::size_t> doubtful(const std::vector<RowEstimate>& estimates, double knee_tolerance);

/// Whether a row that is half as far again behind the best as the margin allows still ties with it.
bool tie_is_loose(const std::vector<RowEstimate>& finalists);

/// While any finalist's tie with the best is open either way, the places of all that are close to
/// the best.
std::vector<std::size_t> undecided(const std::vector<RowEstimate>& finalists);

}  // namespace launchtune
