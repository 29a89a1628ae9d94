#pragma once

#include <functional>
#include <memory>

#include "gpu/protocol/device.h"

namespace launchtune {

/// The device that a run uses now, and the means to replace it.
///
/// Counters are read by a worker of their own, once timing is over. So the worker that times is in
/// the same state, with its buffers on the same pages, whether or not counters are wanted.
class WorkerHandle {
 public:
  using Factory = std::function<std::unique_ptr<Device>()>;
  /// Starts a worker under compute-sanitizer, with these options for that tool.
  using SanitizedFactory = std::function<std::unique_ptr<Device>(const std::vector<std::string>&)>;

  /// With no factory for counting, the one for timing serves. With none for sanitizing, the tool is
  /// missing.
  explicit WorkerHandle(Factory timing, Factory counting = {}, SanitizedFactory sanitized = {})
      : factory_(std::move(timing)),
        counting_(counting ? std::move(counting) : factory_),
        sanitized_(std::move(sanitized)),
        device_(factory_()) {}

  Device& device() {
    if (!device_) {
      device_ = factory_();
      static_cast<void>(
          device_->info());  // a GPU that has gone is the machine's fault, not a row's
    }
    return *device_;
  }
  [[nodiscard]] bool is_running() const { return device_ != nullptr; }
  /// The next use starts a new one.
  void discard() { device_.reset(); }

  /// The worker that will read counters. It is started early, so that CUPTI's slow set-up is over
  /// by then.
  Device& counter() {
    if (!counter_) counter_ = counting_();
    return *counter_;
  }
  void discard_counter() { counter_.reset(); }
  /// From now on `device` is that worker, and nothing may be timed.
  void turn_to_counting() {
    device_ = std::move(counter_);
    factory_ = counting_;
  }

  [[nodiscard]] bool can_sanitize() const { return static_cast<bool>(sanitized_); }
  /// A worker beside the rig's own. Any thread may ask for one.
  [[nodiscard]] std::unique_ptr<Device> start_sanitized(
      const std::vector<std::string>& options) const {
    return sanitized_(options);
  }

 private:
  Factory factory_;
  Factory counting_;
  SanitizedFactory sanitized_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Device> counter_;
};

}  // namespace launchtune
