#include "measure/worker_handle.h"

#include <algorithm>

#include "base/error.h"

namespace launchtune {

Device& WorkerHandle::device() {
  if (device_) return *device_;
  device_ = start_another();
  device_->wake();
  static_cast<void>(device_->info());  // a GPU that has gone is the machine's fault, not a row's
  return *device_;
}

std::unique_ptr<Device> WorkerHandle::start_another() {
  if (!spare_) return factory_();
  std::unique_ptr<Device> taken = std::exchange(spare_, factory_());
  spare_is_awake_ = has_faulted_;
  if (spare_is_awake_) spare_->wake();
  return taken;
}

void WorkerHandle::keep_spare() {
  if (!spare_) spare_ = factory_();
}

void WorkerHandle::keep_sampler() {
  sampler_ = factory_();
  sampler_->load_counters();
}

std::unique_ptr<Device> WorkerHandle::take_sampler() {
  return sampler_ ? std::move(sampler_) : start_another();
}

void WorkerHandle::discard() {
  device_.reset();
  await_dismissed();
}

void WorkerHandle::replace() {
  if (!spare_) return discard();
  has_faulted_ = true;
  dismiss(std::move(device_));
}

void WorkerHandle::settle() {
  await_dismissed();
  try {
    if (spare_is_awake_) spare_->telemetry();
  } catch (const EnvironmentError&) {
    go_alone();
  } catch (const DeviceLost&) {
    go_alone();
  }
}

bool WorkerHandle::go_alone() {
  const bool had_company = spare_ && has_faulted_;
  if (had_company) spare_.reset();
  spare_is_awake_ = false;
  await_dismissed();
  return had_company;
}

Telemetry WorkerHandle::without_siblings(Telemetry seen) const {
  const auto siblings = static_cast<int>(leaving_.size()) + (spare_is_awake_ ? 1 : 0);
  if (seen.other_processes > 0) seen.other_processes = std::max(seen.other_processes - siblings, 0);
  return seen;
}

void WorkerHandle::dismiss(std::unique_ptr<Device> worker) {
  if (!worker) return;
  leaving_.push_back(
      std::async(std::launch::async, [worker = std::move(worker)]() mutable { worker.reset(); }));
}

void WorkerHandle::dismiss_all() {
  dismiss(std::move(device_));
  dismiss(std::move(spare_));
  dismiss(std::move(sampler_));
  spare_is_awake_ = false;
}

void WorkerHandle::await_dismissed() { leaving_.clear(); }

}  // namespace launchtune
