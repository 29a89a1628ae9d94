#include "plan/compile/build_queue.h"

#include <algorithm>

#include "base/hash.h"
#include "base/signals.h"
#include "base/stopwatch.h"

namespace launchtune {

bool Build::is_ready() const {
  return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

const Compiled& Build::get() const {
  while (result_.wait_for(std::chrono::milliseconds(kStopPollMs)) != std::future_status::ready)
    throw_if_stopped();
  return result_.get();
}

BuildQueue::BuildQueue(Toolchain toolchain, fs::path cache_folder, unsigned jobs)
    : toolchain_(std::move(toolchain)), cache_(std::move(cache_folder)), jobs_(jobs) {}

Build BuildQueue::request(const Unit& unit, bool urgent) {
  const std::string key =
      Hasher().add(LAUNCHTUNE_VERSION).add(toolchain_.identity).add(unit.key()).finish();
  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] = builds_.try_emplace(key);
  if (!is_new) return place->second;

  Job job([this, unit, key](const std::stop_token& stop) {
    const Stopwatch watch;
    Compiled compiled = build(unit, key, stop);
    const std::scoped_lock counting(mutex_);
    ++done_;
    done_s_ += watch.seconds();
    return compiled;
  });
  place->second = Build(job.get_future().share());
  waiting_.insert(
      urgent ? waiting_.begin() + static_cast<std::ptrdiff_t>(urgent_++) : waiting_.end(),
      std::move(job));
  if (threads_.size() < jobs_)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  wake_.notify_one();
  return place->second;
}

double BuildQueue::backlog_s() {
  const std::scoped_lock lock(mutex_);
  return done_ == 0
             ? 0
             : done_s_ / static_cast<double>(done_ * jobs_) * static_cast<double>(waiting_.size());
}

Compiled BuildQueue::build(const Unit& unit, const std::string& key, const std::stop_token& stop) {
  throw_if_stopped();
  if (std::optional<Compiled> hit = cache_.find(key)) return std::move(*hit);
  Compiled compiled = compile(unit, toolchain_, stop);

  // The scanned files are in the key by their contents, so a fresh checkout of the same code still
  // hits.
  std::erase_if(compiled.headers, [&](const std::string& header) {
    return std::ranges::any_of(unit.scan->files,
                               [&](const auto& file) { return fs::absolute(file.path) == header; });
  });
  // NVRTC does not say what it read, and the scan cannot follow an #include of a macro.
  const bool all_inputs_known = compiled.compiler == "nvcc" || !unit.scan->has_computed_include;
  if (!compiled.cubin.empty() && all_inputs_known && !is_cubin(unit.source))
    cache_.store(key, compiled);
  compiled.headers = {};
  return compiled;
}

void BuildQueue::work(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, stop, [&] { return !waiting_.empty(); });
    if (stop.stop_requested()) return;
    Job job = std::move(waiting_.front());
    waiting_.pop_front();
    if (urgent_ > 0) --urgent_;
    lock.unlock();
    job(stop);
  }
}

}  // namespace launchtune
