#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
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
  /// Another thread may be decoding.
  void stop();
  /// Whether the GPU's buffer has run over, because decoding came too late. CUPTI then gives no
  /// more samples and cannot start again, so only a new session helps.
  [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }
  /// Visits the first 2,048 samples that are waiting. The others are lost.
  void decode(const Visitor& visit);
  /// Of a sample from the last decode.
  MetricValues values_at(std::size_t place) { return config_.evaluate(data_, place); }

 private:
  using Image = std::vector<std::uint8_t>;

  void clear_ahead(Image image);
  /// Moves the waiting samples to `data_`. Returns false if they have overflowed.
  bool fetch();

  MetricConfig& config_;
  std::int64_t interval_ns_;
  std::unique_ptr<CUpti_PmSampling_Object, void (*)(CUpti_PmSampling_Object*)> sampler_;
  std::size_t image_bytes_ = 0;
  Image data_;
  std::deque<std::future<Image>> ahead_;  ///< Clearing one takes about as long as decoding it.
  /// If sampling stops during a decode, CUPTI loses the samples since that decode began.
  std::mutex decoding_;
  std::atomic<bool> has_overflowed_ = false;
};

}  // namespace launchtune
