#pragma once

#include <vector>

namespace launchtune {

/// Microseconds.
struct Timing {
  double median = 0;
  double low = 0;
  double high = 0;
  bool finalist = false;  ///< Timed afresh, in rounds that it shared with its rivals.
  std::vector<double> samples;
};

}  // namespace launchtune
