#include "tune/occupancy_sampler.h"

#include <algorithm>

#include "tune/counting.h"

namespace launchtune {
namespace {

/// The worker holds its samples until then, and a killed run loses them.
constexpr double kCollectEveryS = 1;
/// If most of so many launches are not found, those that were may have been taken for others.
constexpr std::ptrdiff_t kFewestToDistrust = 16;

}  // namespace

template <class Work>
void OccupancySampler::unless_it_fails(const Work& work) {
  if (!sampler_) return;
  try {
    work();
  } catch (const DeviceLost& lost) {
    give_up(lost.what());
  } catch (const Error& error) {
    give_up(error.what());
  }
}

void OccupancySampler::give_up(const std::string& why) {
  why_not_ = why;
  is_running_ = false;
  sampler_.reset();
  targets_.clear();
  spans_.clear();
  steps_.clear();
}

void OccupancySampler::prepare() {
  sampler_ = worker_.take_sampler();
  sampler_->prepare_sampling();
}

void OccupancySampler::start(Task& task) {
  collect();
  steps_.clear();
  task_ = &task;
  start_sampling();
}

bool OccupancySampler::works() {
  if (chip_.empty()) {
    start_sampling();
    stop();
  }
  return sampler_ != nullptr;
}

void OccupancySampler::start_sampling() {
  unless_it_fails([&] {
    const SamplerStart started = sampler_->start_sampling();
    if (!started.problem.empty()) return give_up(started.problem);
    chip_ = started.chip;
    is_running_ = true;
  });
}

void OccupancySampler::stop() {
  if (std::exchange(is_running_, false)) unless_it_fails([&] { sampler_->stop_sampling(); });
}

void OccupancySampler::await_stop() {
  unless_it_fails([&] { sampler_->await_stop(); });
}

void OccupancySampler::watch(std::size_t row, const Span& span) {
  if (!is_running_) return;
  targets_.push_back({row});
  spans_.push_back(span);
  if (since_collected_.seconds() > kCollectEveryS) collect();
}

void OccupancySampler::watch_step(std::size_t row, StepIndex step, const Span& span) {
  if (is_running_) steps_.push_back({{row, step}, span});
}

void OccupancySampler::keep_steps() {
  for (const auto& [target, span] : std::exchange(steps_, {})) {
    targets_.push_back(target);
    spans_.push_back(span);
  }
}

void OccupancySampler::collect() {
  since_collected_ = {};
  if (spans_.empty()) return;
  std::vector<double> values;
  unless_it_fails([&] { values = sampler_->read_samples(spans_); });
  const std::ptrdiff_t answered = std::ssize(values);
  std::vector<OccupancyReading> found;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= 0) found.push_back({targets_[i].row, targets_[i].step, values[i], true});
  }
  if (answered >= kFewestToDistrust) {
    // Once may be a stall, in which the samples overflowed their buffer.
    const bool had_missed = std::exchange(has_missed_most_, 2 * std::ssize(found) < answered);
    if (has_missed_most_ && had_missed)
      return give_up("most launches could not be found among the samples");
    if (has_missed_most_) found.clear();
  }

  targets_.erase(targets_.begin(), targets_.begin() + answered);
  spans_.erase(spans_.begin(), spans_.begin() + answered);
  task_->measured.readings.insert(task_->measured.readings.end(), found.begin(), found.end());
  task_->journal.add_counts(found);
}

bool OccupancySampler::sample_missed_rows(Task& task, KernelRunner& runner) {
  collect();
  if (!sampler_) return true;
  const std::vector<OccupancyReading> targets = unread_targets(runner.sweep());
  if (targets.empty()) return true;

  start(task);
  bool all_stand = true;
  for (std::size_t i = 0; i < targets.size() && is_running_; ++i) {
    const std::optional<Outcome> outcome = runner.check(targets[i].row, {.is_isolated = true});
    if (outcome) watch(targets[i].row, outcome->span);
    all_stand = all_stand && outcome;
  }
  stop();
  return all_stand;
}

std::vector<Activity> OccupancySampler::trace(KernelRunner& runner,
                                              const std::vector<Launch>& launches,
                                              std::int64_t interval_ns) {
  constexpr std::int64_t kLeastIdleNs = 50'000;
  stop();
  collect();
  std::vector<Activity> activities(launches.size());
  unless_it_fails([&] { sampler_->start_trace(interval_ns); });
  if (!sampler_) return activities;
  std::vector<Span> spans;
  try {
    spans = runner.run_isolated(launches, std::max(kLeastIdleNs, 2 * interval_ns));
  } catch (...) {
    unless_it_fails([&] { sampler_->finish_trace({}); });
    throw;
  }
  unless_it_fails([&] { activities = sampler_->finish_trace(spans); });
  return activities;
}

void OccupancySampler::finish() {
  stop();
  collect();
  worker_.dismiss(std::move(sampler_));
}

}  // namespace launchtune
