#pragma once

#include <vector>

namespace launchtune {

/// What the GPU did during one launch, in consecutive slices of time. The lists are equally long.
struct Activity {
  std::vector<double> end_us;     ///< From the launch's start.
  std::vector<double> occupancy;  ///< Over all SMs, the idle ones too.
  std::vector<double> busy_sms;   ///< The fraction that holds a warp.
  std::vector<double> ipc;        ///< Warp instructions for each SM and cycle.
  double last_start_us = 0;       ///< The beginning of the slice in which the last block started.
};

}  // namespace launchtune
