#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gpu/worker/counters/metric_config.h"

struct CUpti_PmSampling_Object;

namespace launchtune {

/// CUPTI's PM sampling of the first GPU, with one set of metrics and one interval: CUPTI ignores a
/// later change of either. It holds the counters while it lives. Every failure is an Error.
class PmSession {
 public:
  /// Takes a sample's beginning and end, in nanoseconds of the system's clock, and its place.
  using Visitor = std::function<void(std::int64_t, std::int64_t, std::size_t)>;

  /// The config must outlive it.
  PmSession(MetricConfig& config, std::int64_t interval_ns);

  [[nodiscard]] std::int64_t interval_ns() const { return interval_ns_; }
  void start();
  void stop();
  /// Makes room for the next decode, which takes about 10 ms.
  void clear();
  /// Visits the first 2,048 samples that are waiting. The others are lost.
  void decode(const Visitor& visit);
  /// Of a sample from the last decode.
  MetricValues values_at(std::size_t place) { return config_.evaluate(data_, place); }

 private:
  MetricConfig& config_;
  std::int64_t interval_ns_;
  std::unique_ptr<CUpti_PmSampling_Object, void (*)(CUpti_PmSampling_Object*)> sampler_;
  std::vector<std::uint8_t> data_;
};

}  // namespace launchtune
