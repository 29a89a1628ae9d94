// Turns fine PM samples into one launch's activity over time. It needs no CUDA, so that it can be
// tested without a GPU.
#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "base/activity.h"
#include "gpu/worker/counters/sample_log.h"

namespace launchtune {

/// A sample's times and the system's may be so far apart.
constexpr std::int64_t kTraceSlackNs = 75'000;

struct TraceSample : PmSample {
  double elapsed_cycles = 0;  ///< Summed over the SMs.
  double instructions = 0;
  double longest_active_percent = 0;  ///< Of the time, on the SM that was active longest.
};

/// The unbroken run of busy samples, between two idle ones, that launched exactly the span's warps
/// and has its middle in the span. Of several, the nearest in time. Empty if there is none.
inline std::span<const TraceSample> launch_among(std::span<const TraceSample> samples,
                                                 const Span& span) {
  const auto miss_ns = [&](std::span<const TraceSample> run) {
    return std::abs(run.front().begin_ns - span.begin_ns) +
           std::abs(run.back().end_ns - span.end_ns);
  };
  std::span<const TraceSample> nearest;
  std::size_t first = SIZE_MAX;  // after an idle sample, with none lost since
  double warps = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const TraceSample& sample = samples[i];
    if (i > 0 && sample.begin_ns - samples[i - 1].end_ns > (sample.end_ns - sample.begin_ns) / 2)
      first = SIZE_MAX;
    warps += sample.warps_launched;
    if (sample.active_cycles > 0 || sample.warps_launched > 0) continue;
    if (first < i && warps == static_cast<double>(span.warps)) {
      const std::span<const TraceSample> run = samples.subspan(first, i - first);
      const std::int64_t middle_ns = std::midpoint(run.front().begin_ns, run.back().end_ns);
      const bool is_then =
          middle_ns > span.begin_ns - kTraceSlackNs && middle_ns < span.end_ns + kTraceSlackNs;
      if (is_then && (nearest.empty() || miss_ns(run) < miss_ns(nearest))) nearest = run;
    }
    first = i + 1;
    warps = 0;
  }
  return nearest;
}

/// Joins neighbouring samples, so that a long launch has no more slices than a chart can show.
/// `most_warps` is what an SM holds.
inline Activity activity_of(std::span<const TraceSample> launch, double most_warps) {
  constexpr std::size_t kMostSlices = 150;
  const std::size_t joined = (launch.size() + kMostSlices - 1) / kMostSlices;
  const auto rounded = [](double value) { return std::round(1e3 * value) / 1e3; };
  Activity activity;
  double now_us = 0;
  for (std::size_t from = 0; from < launch.size(); from += joined) {
    const double begin_us = now_us;
    TraceSample sum;
    for (const TraceSample& sample : launch.subspan(from, std::min(joined, launch.size() - from))) {
      if (sample.elapsed_cycles <= 0 || sample.end_ns <= sample.begin_ns) return {};
      // The launch begins within its first sample, and ends within its last.
      const bool is_partial = &sample == &launch.front() || &sample == &launch.back();
      const double part =
          is_partial ? std::clamp(sample.longest_active_percent / 100, 0.01, 1.0) : 1;
      now_us += part * static_cast<double>(sample.end_ns - sample.begin_ns) / 1e3;
      sum.elapsed_cycles += part * sample.elapsed_cycles;
      sum.warp_cycles += sample.warp_cycles;
      sum.active_cycles += sample.active_cycles;
      sum.instructions += sample.instructions;
      if (sample.warps_launched > 0) activity.last_start_us = rounded(begin_us);
    }
    const double cycles = sum.elapsed_cycles;
    activity.end_us.push_back(rounded(now_us));
    activity.occupancy.push_back(rounded(std::min(sum.warp_cycles / cycles / most_warps, 1.0)));
    activity.busy_sms.push_back(rounded(std::min(sum.active_cycles / cycles, 1.0)));
    activity.ipc.push_back(rounded(sum.instructions / cycles));
  }
  return activity;
}

}  // namespace launchtune
