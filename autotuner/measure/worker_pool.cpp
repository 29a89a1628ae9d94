#include "measure/worker_pool.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/error.h"

namespace launchtune {

WorkerPool::WorkerPool(const Rig::Factory& factory, std::size_t workers) {
  while (rigs_.size() < workers) rigs_.emplace_back(factory);
}

void WorkerPool::wake() {
  for (Rig& rig : rigs_) {
    static_cast<void>(rig.device().info());  // it says why if the worker did not start
    rig.device().wake();
  }
}

Rig& WorkerPool::turn(std::size_t worker) {
  if (alone_) {
    stop();
    return rigs_[worker];
  }
  try {
    // Making a context disturbs a launch that is being timed.
    for (std::size_t i = 0; !settled_ && i < rigs_.size(); ++i) rigs_[i].device().telemetry();
    if (working_ && rigs_[*working_].is_running()) rigs_[*working_].device().open({});
  } catch (const EnvironmentError&) {
    go_alone();
  } catch (const DeviceLost&) {
    go_alone();
  }
  settled_ = true;
  working_ = worker;
  return rigs_[worker];
}

bool WorkerPool::go_alone() {
  stop();
  return !std::exchange(alone_, true);
}

Telemetry WorkerPool::without_siblings(Telemetry seen) const {
  const auto alive = static_cast<int>(std::ranges::count_if(rigs_, &Rig::is_running));
  if (seen.other_processes > 0) seen.other_processes = std::max(seen.other_processes - (alive - 1), 0);
  return seen;
}

void WorkerPool::stop() {
  // Each takes a tenth of a second to give its context back.
  std::vector<std::jthread> leaving;
  for (Rig& rig : rigs_) {
    if (rig.is_running()) leaving.emplace_back([&rig] { rig.discard(); });
  }
}

}  // namespace launchtune
