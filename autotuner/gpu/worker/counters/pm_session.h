#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <future>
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

  /// The config must outlive it. Clearing the room for samples takes about as long as decoding
  /// them, and with `clears_ahead` it is done in the background. That is for a session that decodes
  /// only once it has stopped: one that decoded as it ran lost a few launches that way.
  PmSession(MetricConfig& config, std::int64_t interval_ns, bool clears_ahead);

  [[nodiscard]] std::int64_t interval_ns() const { return interval_ns_; }
  void start();
  void stop();
  /// Whether the GPU's buffer has run over, because decoding came too late. CUPTI then gives no
  /// more samples and cannot start again, so only a new session helps.
  [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }
  /// Makes room for the next decode.
  void clear();
  /// Visits the first 2,048 samples that are waiting. The others are lost.
  void decode(const Visitor& visit);
  /// Of a sample from the last decode.
  MetricValues values_at(std::size_t place) { return config_.evaluate(data_, place); }

 private:
  using Image = std::vector<std::uint8_t>;

  [[nodiscard]] Image cleared(Image image) const;
  void clear_ahead(Image image);

  MetricConfig& config_;
  std::int64_t interval_ns_;
  std::unique_ptr<CUpti_PmSampling_Object, void (*)(CUpti_PmSampling_Object*)> sampler_;
  std::size_t image_bytes_ = 0;
  Image data_;
  std::deque<std::future<Image>> ahead_;
  std::atomic<bool> has_overflowed_ = false;
};

}  // namespace launchtune
