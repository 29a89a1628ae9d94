#pragma once

#include <deque>
#include <optional>

#include "measure/worker_handle.h"

namespace launchtune {

/// Several worker processes on one GPU, of which one works at a time. They stay alive side by side,
/// so that each is started only once. Where the GPU cannot hold them all, as in exclusive mode,
/// each turn gets a new process instead.
class WorkerPool {
 public:
  /// Starts them all.
  WorkerPool(const WorkerHandle::Factory& factory, std::size_t workers);

  [[nodiscard]] std::size_t size() const { return handles_.size(); }
  [[nodiscard]] DeviceInfo info() { return handles_[0].device().info(); }
  /// Has them make their contexts meanwhile.
  void wake();
  /// Gives a worker its turn, once all are up and the last one has freed its buffers.
  WorkerHandle& turn(std::size_t worker);
  /// Ends every worker, and from now on keeps only one alive. Returns false if that was so already.
  bool go_alone();
  /// Without the pool's own processes among the others.
  [[nodiscard]] Telemetry without_siblings(Telemetry seen) const;
  void stop();

 private:
  std::deque<WorkerHandle> handles_;
  std::optional<std::size_t> working_;
  bool settled_ = false;
  bool alone_ = false;
};

}  // namespace launchtune
