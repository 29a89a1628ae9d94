#include "gpu/worker/counters/pm_sampler.h"

#include <thread>

namespace launchtune {

void PmSampler::start() {
  await_decoder();
  session_.start();
  is_running_ = true;
  decoder_ = std::async(std::launch::async, [this] {
    for (bool is_last = false; !is_last;) {
      if (is_running_) std::this_thread::sleep_for(std::chrono::milliseconds(3));
      is_last = !is_running_;
      decode();
    }
  });
}

void PmSampler::stop() {
  session_.stop();
  is_running_ = false;
}

void PmSampler::await_decoder() {
  if (decoder_.valid()) decoder_.get();
}

void PmSampler::decode() {
  const std::vector<std::string>& names = sampled_metrics();
  session_.decode([&](std::int64_t begin_ns, std::int64_t end_ns, std::size_t place) {
    MetricValues values = session_.values_at(place);
    const std::scoped_lock lock(mutex_);
    log_.add({begin_ns, end_ns, values[names[0]], values[names[1]], values[names[2]]});
  });
}

std::vector<double> PmSampler::read(const std::vector<Span>& spans) {
  const bool is_over = !is_running_;
  if (is_over) await_decoder();
  const std::scoped_lock lock(mutex_);
  std::vector<double> warps;
  for (const Span& span : spans) {
    if (!is_over && !log_.has_passed(span)) break;
    warps.push_back(log_.take_resident_warps(span).value_or(-1));
  }
  return warps;
}

}  // namespace launchtune
