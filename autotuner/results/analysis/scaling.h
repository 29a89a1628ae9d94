#pragma once

// What the sweeps of one kernel at several problem sizes say together. docs/scaling.md gives the
// rules.

#include <optional>
#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// One size on a curve.
struct CurvePoint {
  std::size_t sweep = 0;
  std::size_t row =
      0;  ///< The compromise's, or the sweep's recommended row if there is no compromise.
  double size = 0;
  double work = 0;
  double us = 0;
  std::optional<double> waves;
};

struct WaveBoundary {
  int waves = 0;
  double size = 0;  ///< Interpolated between the measured sizes.
};

/// Time against one name of the problem, with the other names fixed.
struct Curve {
  std::string axis;
  Settings fixed;
  std::string work_name;           ///< `operations`, `bytes`, `threads`, or else the axis.
  std::vector<CurvePoint> points;  ///< At least two, by rising size.
  std::vector<WaveBoundary> boundaries;
  std::optional<std::size_t> flat_until;  ///< The last point of a flat start.
  std::optional<std::size_t>
      linear_from;        ///< The first point of an end that is proportional to the work.
  bool stagnant = false;  ///< The work grows and the time does not.
};

/// The configuration whose greatest loss against any size's fastest row is least.
struct Compromise {
  std::vector<std::size_t> rows;  ///< Its row in each of Scaling::sweeps.
  double worst_ratio = 1;
  std::size_t worst_sweep = 0;
};

struct Scaling {
  std::string kernel;
  std::vector<std::size_t> sweeps;       ///< Those with a verdict.
  std::optional<Compromise> compromise;  ///< Absent if no configuration is cleared in all of them.
  std::vector<Curve> curves;
};

/// One for each kernel that has a verdict at two sizes or more.
std::vector<Scaling> find_scaling(const Run& run);

/// The warning for a kernel whose time does not grow with its work, for each such curve.
std::vector<std::string> scaling_warnings(const Run& run);

/// The warning for a sweep whose best time is no more than an empty launch's.
std::optional<std::string> empty_launch_warning(double best_us, double empty_launch_us);

}  // namespace launchtune
