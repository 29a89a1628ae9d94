#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <vector>

#include "gpu/worker/counters/pm_session.h"
#include "gpu/worker/counters/sample_log.h"

namespace launchtune {

/// Samples for as long as a sweep lasts, with a thread that decodes as it goes.
class PmSampler {
 public:
  /// The config has sampled_metrics().
  explicit PmSampler(MetricConfig& config) : session_(config, kSampleIntervalNs) {}
  PmSampler(const PmSampler&) = delete;
  PmSampler& operator=(const PmSampler&) = delete;
  ~PmSampler() { is_running_ = false; }

  void start();
  void stop();
  [[nodiscard]] bool has_overflowed() const { return session_.has_overflowed(); }
  /// As Device::read_samples, but in resident warps.
  std::vector<double> read(const std::vector<Span>& spans);

 private:
  void decode();
  void await_decoder();

  PmSession session_;
  std::atomic<bool> is_running_ = false;
  std::mutex mutex_;  ///< For the log.
  SampleLog log_;
  std::future<void> decoder_;
};

}  // namespace launchtune
