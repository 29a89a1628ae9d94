#pragma once

#include <cuda.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpu/protocol/device.h"
#include "gpu/worker/counters/trace.h"

namespace launchtune {

/// The GPU's counters. A reading that fails throws an Error with its remedy.
class Counters {
 public:
  /// Runs the launch with this number, and waits for it. For `occupancy`, it calls `ready` just
  /// before the kernel.
  using Runner = std::function<void(std::size_t, const std::function<void()>& ready)>;

  static constexpr std::size_t kLargestGroup = 9;

  virtual ~Counters() = default;

  /// Loads CUPTI, which takes a tenth of a second and needs no driver.
  virtual void load() = 0;
  /// Works out in the background how to read these metrics. It does not touch the driver.
  virtual void prepare(const std::string& chip, const std::vector<std::string>& metrics) = 0;
  /// Does the part of a first `read` that does not take the counters.
  virtual void wake(CUcontext context, const std::vector<std::string>& metrics) = 0;
  /// Even launches that are not profiled run slower until this is called.
  virtual void stop() = 0;
  /// Achieved occupancy as a fraction. Each launch must be exactly one kernel.
  virtual std::vector<double> occupancy(CUcontext context, std::size_t launches,
                                        const Runner& run) = 0;
  /// The launches come in groups of these sizes, which are never split. A group's first launch
  /// must run one kernel before its own, and the others none.
  virtual std::vector<std::map<std::string, double>> read(CUcontext context,
                                                          const std::vector<std::string>& metrics,
                                                          const std::vector<std::size_t>& groups,
                                                          const Runner& run) = 0;
  virtual std::vector<MetricFault> vet(const std::vector<std::string>& metrics) = 0;

  /// Sets PM sampling up, unless that is done. Returns the chip's name.
  virtual std::string prepare_sampling() = 0;
  virtual void start_sampling() = 0;
  virtual void stop_sampling() = 0;
  /// As Device::read_samples, but in resident warps.
  virtual std::vector<double> read_samples(const std::vector<Span>& spans) = 0;
  virtual void start_trace(std::int64_t interval_ns) = 0;
  /// The samples around the spans.
  virtual std::vector<TraceSample> finish_trace(const std::vector<Span>& spans) = 0;
};

/// The build chooses between CUPTI's and one that says why there are none.
std::unique_ptr<Counters> make_counters();

}  // namespace launchtune
