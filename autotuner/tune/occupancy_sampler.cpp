#include "tune/occupancy_sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "tune/counting.h"

namespace launchtune {
namespace {

/// The worker holds its samples until then, and a killed run loses them.
constexpr double kCollectEveryS = 1;
/// If most of so many launches are not found, those that were may have been taken for others.
constexpr std::ptrdiff_t kFewestToDistrust = 16;

/// A trace's interval is this times a power of the next, since each change of it takes a set-up.
constexpr std::int64_t kShortestIntervalNs = 2000;
constexpr std::int64_t kIntervalFactor = 4;
constexpr std::int64_t kMostPerTrace = 200;
constexpr std::int64_t kFewestPerTrace = 10;
constexpr double kShortestTracedUs = kFewestPerTrace * kShortestIntervalNs / 1e3;

/// Checks a launch alone on the GPU. If it is wrong or faults, its row fails.
Span check_isolated(const Task& task, KernelRunner& runner, const OccupancyReading& target,
                    std::int64_t trace_interval_ns = 0) {
  try {
    const Outcome outcome = runner.check_fairly(
        launch_of(task, target), {.is_isolated = true, .trace_interval_ns = trace_interval_ns});
    if (outcome.result == Outcome::Result::wrong)
      runner.reject(target.row, outcome.reason, runner.evident_cause_of(outcome));
    return outcome.span;
  } catch (const DeviceLost& lost) {
    runner.fail(target.row, lost);
    return {};
  }
}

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
}

void OccupancySampler::prepare() {
  sampler_ = worker_.start_another();
  sampler_->prepare_sampling();
}

void OccupancySampler::prepare_again() {
  unless_it_fails([&] { sampler_->prepare_sampling(); });
}

void OccupancySampler::start(Task& task) {
  collect();
  task_ = &task;
  unless_it_fails([&] {
    const SamplerStart started = sampler_->start_sampling();
    if (!started.problem.empty()) return give_up(started.problem);
    chip_ = started.chip;
    is_running_ = true;
  });
}

void OccupancySampler::stop() {
  if (std::exchange(is_tracing_, false)) unless_it_fails([&] { sampler_->finish_trace({}); });
  if (std::exchange(is_running_, false)) unless_it_fails([&] { sampler_->stop_sampling(); });
}

void OccupancySampler::watch(const OccupancyReading& target, const Span& span) {
  if (!is_running_) return;
  targets_.push_back(target);
  spans_.push_back(span);
  if (since_collected_.seconds() > kCollectEveryS) collect();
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
  if (answered >= kFewestToDistrust && 2 * std::ssize(found) < answered)
    return give_up("most launches could not be found among the samples");

  targets_.erase(targets_.begin(), targets_.begin() + answered);
  spans_.erase(spans_.begin(), spans_.begin() + answered);
  task_->measured.readings.insert(task_->measured.readings.end(), found.begin(), found.end());
  task_->journal.add_counts(found);
}

bool OccupancySampler::sample_the_rest(Task& task, KernelRunner& runner) {
  collect();
  if (!sampler_) return true;
  const std::vector<OccupancyReading> targets = unread_targets(runner.sweep());
  if (targets.empty()) return true;

  start(task);
  std::vector<Span> spans;
  for (std::size_t i = 0; i < targets.size() && is_running_; ++i) {
    spans.push_back(check_isolated(task, runner, targets[i]));
    if (runner.has_failed(targets[i].row)) break;
  }

  // A failed row takes the ladders with it, and their steps must get no readings.
  const bool all_stand = std::ranges::none_of(
      targets, [&](const OccupancyReading& target) { return runner.has_failed(target.row); });
  for (std::size_t i = 0; all_stand && i < spans.size(); ++i) watch(targets[i], spans[i]);
  stop();
  return all_stand;
}

Activity OccupancySampler::trace_launch(Task& task, KernelRunner& runner,
                                        const OccupancyReading& target, double us) {
  const std::int64_t ns = std::llround(1e3 * us);
  std::int64_t interval_ns = kShortestIntervalNs;
  while (interval_ns * kMostPerTrace < ns) interval_ns *= kIntervalFactor;

  Activity activity;
  // Only a trace's first 2,048 samples are kept, and a slow reset of the buffers may use them up.
  while (activity.end_us.empty() && interval_ns * kFewestPerTrace <= ns &&
         !runner.has_failed(target.row)) {
    is_tracing_ = true;
    unless_it_fails([&] { sampler_->start_trace(interval_ns); });
    if (!sampler_) break;
    const Span span = check_isolated(task, runner, target, interval_ns);
    unless_it_fails([&] { activity = sampler_->finish_trace(span); });
    is_tracing_ = false;
    interval_ns *= kIntervalFactor;
  }
  return activity;
}

bool OccupancySampler::trace(Task& task, KernelRunner& runner) {
  if (!sampler_ || !task.plan.kernel().measure.diagnosis) return true;
  collect();
  const Sweep sweep = runner.sweep();
  std::vector<std::pair<OccupancyReading, double>> launches{
      {{winning_row(sweep), winning_step(sweep)}, winning_time_us(sweep)}};
  const Row& baseline = sweep.rows[sweep.baseline];
  if (baseline.status == Status::ok &&
      (winning_step(sweep) || !are_twins(sweep, sweep.verdict->best, sweep.baseline)))
    launches.push_back({{sweep.baseline}, baseline.time->median});

  std::vector<Timeline> timelines;
  std::string why_not;
  for (const auto& [target, us] : launches) {
    Activity activity = trace_launch(task, runner, target, us);
    if (runner.has_failed(target.row)) return false;
    if (!activity.end_us.empty()) {
      timelines.push_back({target.row, target.step, std::move(activity)});
    } else if (us < kShortestTracedUs) {
      why_not = fmt::format("a launch of under {:g} us is too short", kShortestTracedUs);
    } else {
      why_not = sampler_ ? "a launch was not found among the samples" : why_not_;
    }
  }
  task.measured.timelines = std::move(timelines);
  task.measured.why_no_timeline = why_not;
  return true;
}

void OccupancySampler::finish() {
  stop();
  collect();
  worker_.dismiss(std::move(sampler_));
}

}  // namespace launchtune
