#include "measure/worker_pool.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/error.h"

namespace launchtune {

WorkerPool::WorkerPool(const WorkerHandle::Factory& factory, std::size_t workers) {
  while (handles_.size() < workers) handles_.emplace_back(factory);
}

void WorkerPool::wake() {
  for (WorkerHandle& handle : handles_) {
    static_cast<void>(handle.device().info());  // it says why if the worker did not start
    handle.device().wake();
  }
}

WorkerHandle& WorkerPool::turn(std::size_t worker) {
  if (alone_) {
    stop();
    return handles_[worker];
  }
  try {
    // Making a context disturbs a launch that is being timed.
    for (std::size_t i = 0; !settled_ && i < handles_.size(); ++i) handles_[i].device().telemetry();
    if (working_ && handles_[*working_].is_running()) handles_[*working_].device().open({});
  } catch (const EnvironmentError&) {
    go_alone();
  } catch (const DeviceLost&) {
    go_alone();
  }
  settled_ = true;
  working_ = worker;
  return handles_[worker];
}

bool WorkerPool::go_alone() {
  stop();
  return !std::exchange(alone_, true);
}

Telemetry WorkerPool::without_siblings(Telemetry seen) const {
  const auto alive = static_cast<int>(std::ranges::count_if(handles_, &WorkerHandle::is_running));
  if (seen.other_processes > 0)
    seen.other_processes = std::max(seen.other_processes - (alive - 1), 0);
  return seen;
}

void WorkerPool::stop() {
  // Each takes a tenth of a second to give its context back.
  std::vector<std::jthread> leaving;
  for (WorkerHandle& handle : handles_) {
    if (handle.is_running()) leaving.emplace_back([&handle] { handle.discard(); });
  }
}

}  // namespace launchtune
