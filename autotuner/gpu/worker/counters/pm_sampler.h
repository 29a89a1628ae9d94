#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/worker/counters/metric_config.h"
#include "gpu/worker/counters/sample_log.h"

struct CUpti_PmSampling_Object;

namespace launchtune {

/// CUPTI's PM sampling of the first GPU, with a thread that decodes as it goes. Every failure is an
/// Error. It holds the counters until the process ends.
class PmSampler {
 public:
  explicit PmSampler(const std::string& chip);
  PmSampler(const PmSampler&) = delete;
  PmSampler& operator=(const PmSampler&) = delete;
  ~PmSampler() { is_running_ = false; }

  void start();
  void stop();
  /// As Device::read_samples, but in resident warps.
  std::vector<double> read(const std::vector<Span>& spans);

 private:
  void configure();
  void decode();
  void await_decoder();

  MetricConfig config_;
  CUpti_PmSampling_Object* sampler_ = nullptr;
  std::vector<std::uint8_t> data_;
  std::atomic<bool> is_running_ = false;
  std::mutex mutex_;  ///< For the log.
  SampleLog log_;
  std::future<void> decoder_;
};

}  // namespace launchtune
