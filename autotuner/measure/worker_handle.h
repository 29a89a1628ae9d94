#pragma once

#include <functional>
#include <future>
#include <memory>

#include "gpu/protocol/device.h"

namespace launchtune {

/// The device that a run uses now, and the means to replace it.
class WorkerHandle {
 public:
  using Factory = std::function<std::unique_ptr<Device>()>;
  /// Starts a worker under compute-sanitizer, with these options for that tool.
  using SanitizedFactory = std::function<std::unique_ptr<Device>(const std::vector<std::string>&)>;

  /// With no factory for sanitizing, the tool is missing.
  explicit WorkerHandle(Factory factory, SanitizedFactory sanitized = {})
      : factory_(std::move(factory)), sanitized_(std::move(sanitized)), device_(factory_()) {}
  WorkerHandle(const WorkerHandle&) = delete;
  WorkerHandle& operator=(const WorkerHandle&) = delete;
  ~WorkerHandle() { dismiss_all(); }

  Device& device();
  [[nodiscard]] bool is_running() const { return device_ != nullptr; }
  /// Ends it, and waits until its memory is free. The next use starts a new one.
  void discard();

  /// From now on a second worker stands by. It makes its context only once a worker has faulted.
  void keep_spare();
  /// For a worker that has faulted: as `discard`, but where there is a spare it does not wait.
  void replace();
  /// Waits for the contexts that are coming and going, since that disturbs a launch.
  void settle();
  /// For a GPU that has no room for two contexts. Returns false if there was no other anyway.
  bool go_alone();
  /// Without its own processes among the others.
  [[nodiscard]] Telemetry without_siblings(Telemetry seen) const;

  /// Starts the worker that `take_sampler` gives. Workers whose drivers start together share the
  /// wait, and one that starts later holds up a context that is being made.
  void keep_sampler();
  /// A further worker to sample the counters, for the caller to keep.
  std::unique_ptr<Device> take_sampler();
  /// A further worker, for the caller to keep.
  std::unique_ptr<Device> start_another();
  /// Ends a worker in the background.
  void dismiss(std::unique_ptr<Device> worker);
  void dismiss_all();
  void await_dismissed();

  [[nodiscard]] bool can_sanitize() const { return static_cast<bool>(sanitized_); }
  /// A worker beside this one. Any thread may ask for one.
  [[nodiscard]] std::unique_ptr<Device> start_sanitized(
      const std::vector<std::string>& options) const {
    return sanitized_(options);
  }

 private:
  Factory factory_;
  SanitizedFactory sanitized_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Device> spare_;
  std::unique_ptr<Device> sampler_;
  bool has_faulted_ = false;
  bool spare_is_awake_ = false;
  std::vector<std::future<void>> leaving_;
};

}  // namespace launchtune
