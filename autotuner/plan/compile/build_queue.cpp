#include "plan/compile/build_queue.h"

#include <algorithm>

#include "base/hash.h"
#include "base/signals.h"
#include "base/stopwatch.h"

namespace launchtune {

/// Entries of earlier revisions may not watch all their headers.
constexpr int kCacheRevision = 2;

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

std::string BuildQueue::key_of(const Unit& unit) const {
  return Hasher()
      .add(LAUNCHTUNE_VERSION)
      .add(kCacheRevision)
      .add(toolchain_.identity)
      .add(unit.key())
      .finish();
}

Build BuildQueue::request(const Unit& unit, bool urgent) {
  std::vector<Build> earlier;
  for (const Unit& step : unit.earlier_steps()) earlier.push_back(request(step, urgent));
  const std::string key = key_of(unit);
  const std::scoped_lock lock(mutex_);
  Wanted& wanted = builds_[key];
  ++wanted.requests;
  if (wanted.requests > 1) return wanted.build;

  Job job{.earlier = earlier};
  job.task = decltype(job.task)(
      [this, unit, earlier, cancel = wanted.cancel](const std::stop_token& stop) mutable {
        const std::stop_callback on_stop(stop, [&] { cancel.request_stop(); });
        if (cancel.stop_requested()) throw Interrupted();
        throw_if_stopped();

        const Stopwatch watch;
        Compiled compiled = !earlier.empty() ? build_from(earlier, unit, cancel.get_token())
                                             : build(unit, cancel.get_token());
        const std::scoped_lock counting(mutex_);
        ++done_;
        done_s_ += watch.seconds();
        return compiled;
      });
  wanted.build = Build(job.task.get_future().share());
  waiting_.insert(
      urgent ? waiting_.begin() + static_cast<std::ptrdiff_t>(urgent_++) : waiting_.end(),
      std::move(job));
  if (threads_.size() < jobs_)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  wake_.notify_one();
  return wanted.build;
}

void BuildQueue::withdraw(const Unit& unit) {
  for (const Unit& step : unit.earlier_steps()) withdraw(step);
  const std::string key = key_of(unit);
  const std::scoped_lock lock(mutex_);
  Wanted& wanted = builds_.at(key);
  --wanted.requests;
  if (wanted.requests > 0) return;
  wanted.cancel.request_stop();
  builds_.erase(key);
}

void BuildQueue::wait_until(const std::function<bool()>& holds, double seconds) {
  const Stopwatch watch;
  std::unique_lock lock(mutex_);
  while (!holds() && watch.seconds() < seconds) {
    throw_if_stopped();
    finished_.wait_for(lock, std::chrono::milliseconds(kStopPollMs));
  }
}

double BuildQueue::backlog_s() {
  const std::scoped_lock lock(mutex_);
  return done_ == 0
             ? 0
             : done_s_ / static_cast<double>(done_ * jobs_) * static_cast<double>(waiting_.size());
}

Compiled BuildQueue::build(const Unit& unit, const std::stop_token& stop) {
  const std::string key = key_of(unit);
  if (std::optional<Compiled> hit = cache_.find(key)) return std::move(*hit);
  Compiled compiled = compile(unit, toolchain_, stop);
  const bool all_inputs_known = !compiled.headers.empty();  // the source itself is among them

  // The scanned files are in the key by their contents, so a fresh checkout of the same code still
  // hits.
  std::erase_if(compiled.headers, [&](const std::string& header) {
    return std::ranges::any_of(unit.scan->files,
                               [&](const auto& file) { return fs::absolute(file.path) == header; });
  });
  if (!compiled.cubin.empty() && all_inputs_known) cache_.store(key, compiled);
  compiled.headers = {};
  return compiled;
}

/// What the earlier steps made is in the key, so it is as fresh as they are.
Compiled BuildQueue::build_from(const std::vector<Build>& earlier, const Unit& unit,
                                const std::stop_token& stop) {
  Hasher hasher;
  hasher.add(key_of(unit));
  std::vector<const Compiled*> inputs;
  inputs.reserve(earlier.size());
  for (const Build& step : earlier) hasher.add(inputs.emplace_back(&step.get())->cubin);
  const std::string key = hasher.finish();
  if (std::optional<Compiled> hit = cache_.find(key)) return std::move(*hit);
  Compiled compiled = unit.is_linked() ? link(unit, inputs, toolchain_, stop)
                                       : assemble(unit, *inputs[0], toolchain_, stop);
  if (!compiled.cubin.empty()) cache_.store(key, compiled);
  return compiled;
}

void BuildQueue::work(const std::stop_token& stop) {
  const auto can_start = [](const Job& job) {
    return std::ranges::all_of(job.earlier, &Build::is_ready);
  };
  std::unique_lock lock(mutex_);
  for (;;) {
    wake_.wait(lock, stop, [&] { return std::ranges::any_of(waiting_, can_start); });
    if (stop.stop_requested()) return;
    const auto next = std::ranges::find_if(waiting_, can_start);
    if (next - waiting_.begin() < static_cast<std::ptrdiff_t>(urgent_)) --urgent_;
    Job job = std::move(*next);
    waiting_.erase(next);

    lock.unlock();
    job.task(stop);
    lock.lock();
    wake_.notify_all();
    finished_.notify_all();
  }
}

}  // namespace launchtune
