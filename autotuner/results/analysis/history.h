#pragma once

// What a series of runs shows: steps, and creep. docs/nightly.md gives the rules.

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "results/analysis/levels.h"

namespace launchtune {

struct DatedRun {
  std::string name;
  Run run;
};

struct TrendPoint {
  const DatedRun* from = nullptr;
  Spot spot;

  [[nodiscard]] double us() const { return spot.time()->median; }
};

/// A lasting change of level.
struct Jump {
  std::size_t point = 0;  ///< The first at the new level.
  double ratio = 1;
  bool confirmed = false;  ///< More than one run shows it.
};

/// One configuration of one sweep, on one model of GPU under one cache policy.
struct Trend {
  Role role = Role::shipped;
  std::vector<TrendPoint> points;    ///< With a time, the oldest first.
  std::vector<TrendPoint> failures;  ///< Without one.
  bool current = false;              ///< The newest run has this sweep.
  double threshold = 0;
  std::vector<Jump> jumps;

  // These need a point.
  TrendPoint reference;  ///< The pinned baseline's, or else the first.
  bool pinned = false;
  bool gated = false;  ///< It is pinned, or has only come since the pinned run.
  double ratio = 1;    ///< Of the latest runs to the reference.
  double creep = 1;    ///< The part of that which no step explains.
  bool behind = false;
  bool is_paired =
      false;  ///< The latest run timed the reference's code too, and `ratio` is to that.
  bool is_broken = false;  ///< It is pinned, and the newest run has no time for it.

  [[nodiscard]] const Spot& any() const { return (points.empty() ? failures : points).back().spot; }
};

/// It points into the runs.
struct History {
  const std::deque<DatedRun>* runs = nullptr;
  const DatedRun* pinned = nullptr;
  std::vector<Trend> trends;
  std::vector<std::string> skipped;  ///< Each names a file, and why.
  /// Runs were begun since the pinned one, and every one of them was stopped.
  bool all_since_stopped = false;

  /// The trends that have fallen behind the pinned baseline.
  [[nodiscard]] std::size_t behind() const;
  [[nodiscard]] std::size_t broken() const;
  [[nodiscard]] std::size_t findings() const {
    return behind() + broken() + (all_since_stopped ? 1 : 0);
  }
};

/// The runs are complete and timed, and the oldest is first.
History trace_history(const std::deque<DatedRun>& runs, const DatedRun* pinned,
                      const Thresholds& thresholds);

/// Steps in a series of logarithms that exceed both `least` and the noise. `deviation` is that of
/// one value.
std::vector<Jump> find_jumps(const std::vector<double>& levels, double least, double deviation);

}  // namespace launchtune
