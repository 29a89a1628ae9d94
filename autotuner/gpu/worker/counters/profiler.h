#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/error.h"
#include "gpu/worker/counters/counters.h"
#include "gpu/worker/counters/metric_config.h"

struct CUpti_RangeProfiler_Object;

namespace launchtune {

/// Attaches CUPTI to the driver, and returns the name of the first GPU's chip.
std::string start_cupti();

/// CUPTI saw none of the launches.
class NoRanges : public Error {
 public:
  using Error::Error;
};

/// CUPTI's range profiler on a context. While one exists, even launches outside it run slightly
/// slower, so nothing may be timed. Every failure is an Error with its remedy.
class Profiler {
 public:
  /// `ranges` is how many kernels it can record between a start and a stop. With `marks_ranges` it
  /// marks each itself, in place of CUPTI. A range then also holds idle time, which spoils every
  /// metric that is a rate.
  Profiler(CUcontext context, MetricConfig& config, std::size_t ranges, bool marks_ranges);

  [[nodiscard]] const MetricConfig& config() const { return config_; }
  /// Calls `launch` with the number of each launch in groups of these sizes, once in every pass.
  /// Each call runs one kernel, and a group's first runs `leading` more before it, which get no
  /// values. No group may need more ranges than there are.
  std::vector<MetricValues> measure(std::span<const std::size_t> groups, std::size_t leading,
                                    const Counters::Runner& launch);

 private:
  void clear();
  void start_pass();
  void run_in_range(std::size_t index, const Counters::Runner& launch);
  bool stop_pass();
  std::size_t decode();
  /// Runs every pass of `launches` from `first` on, which make so many kernels.
  void record(std::size_t first, std::size_t launches, std::size_t kernels,
              const Counters::Runner& launch);

  MetricConfig& config_;
  std::size_t ranges_;
  bool marks_ranges_;
  std::unique_ptr<CUpti_RangeProfiler_Object, void (*)(CUpti_RangeProfiler_Object*)> profiler_;
  std::vector<std::uint8_t> data_;
};

}  // namespace launchtune
