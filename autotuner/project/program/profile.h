// Which of a program's kernels are worth tuning, and at which launches.
#pragma once

#include "project/capture/host/launch_times.h"

namespace launchtune {

struct ProfiledKernel {
  std::string symbol;
  std::size_t launches = 0;
  double ms = 0;
  std::string why_skipped;  ///< Empty if it is to be tuned.
  /// These two count from 1. The second has another shape or else other data, and is 0 if there is
  /// only one launch.
  std::size_t costliest = 1;
  std::size_t second = 0;
};

/// Every kernel, the costliest first. Those that `patterns` name are tuned or, with none, those
/// that make up most of the GPU time. Throws InputError for a pattern that names no kernel.
std::vector<ProfiledKernel> profile_kernels(const LaunchTimes& times,
                                            const std::vector<std::string>& patterns);

/// The file name of NVIDIA's library among these, such as "libcublas.so.13", or "".
std::string vendor_library_among(const std::vector<std::string>& files);

}  // namespace launchtune
