#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <vector>

#include "device/metric_config.h"

struct CUpti_RangeProfiler_Object;

namespace launchtune {

/// Starts CUPTI and prepares the metric for the first GPU. It needs no context, so it can run while one is made.
std::unique_ptr<MetricConfig> prepare_counters();

/// CUPTI's range profiler on a context. While one exists, even launches outside it run slightly slower, so nothing
/// may be timed. Every failure is an Error with its remedy.
class Profiler {
 public:
  Profiler(CUcontext context, MetricConfig& config);

  /// Calls `launch` with 0 to count - 1, each of which must run exactly one kernel, and returns their occupancies.
  std::vector<double> measure(std::size_t count, const std::function<void(std::size_t)>& launch);

 private:
  void start();
  std::size_t stop();

  MetricConfig& config_;
  std::unique_ptr<CUpti_RangeProfiler_Object, void (*)(CUpti_RangeProfiler_Object*)> profiler_;
  std::vector<std::uint8_t> data_;
};

}  // namespace launchtune
