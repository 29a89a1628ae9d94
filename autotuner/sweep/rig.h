#pragma once

#include <functional>
#include <memory>

#include "protocol/device.h"

namespace launchtune {

/// The device that a run uses now, and the means to replace it.
///
/// Counters are read by a worker of their own, once timing is over. So the worker that times is in the same state, with
/// its buffers on the same pages, whether or not counters are wanted.
class Rig {
 public:
  using Factory = std::function<std::unique_ptr<Device>()>;

  /// With no factory for counting, the one for timing serves.
  explicit Rig(Factory timing, Factory counting = {})
      : factory_(std::move(timing)), counting_(counting ? std::move(counting) : factory_), device_(factory_()) {}

  Device& device() {
    if (!device_) {
      device_ = factory_();
      static_cast<void>(device_->info());  // a GPU that has gone is the machine's fault, not a row's
    }
    return *device_;
  }
  [[nodiscard]] bool is_running() const { return device_ != nullptr; }
  /// The next use starts a new one.
  void discard() { device_.reset(); }

  /// The worker that will read counters. It is started early, so that CUPTI's slow set-up is over by then.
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

 private:
  Factory factory_;
  Factory counting_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Device> counter_;
};

}  // namespace launchtune
