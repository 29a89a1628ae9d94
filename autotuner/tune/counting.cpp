#include "tune/counting.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/analysis/diagnosis.h"
#include "results/analysis/evidence.h"
#include "tune/ladder.h"

namespace launchtune {
namespace {

constexpr std::size_t kLaunchesAtOnce = 96;
/// Past this many lost workers, the profiler is at fault and not a row.
constexpr int kMostLosses = 4;

std::string lost_under_profiler(const DeviceLost& lost) {
  return fmt::format("the worker was lost under the profiler: {}", lost.what());
}

/// A row, or a step of its ladder, that is still to be counted.
using Target = OccupancyReading;

struct Unreadable : Error {
  using Error::Error;
};

class Counting {
 public:
  explicit Counting(WorkerHandle& worker) : worker_(worker) {}

  /// Throws Unreadable if counters cannot be read.
  void read(Task& task, const Feedback& feedback) {
    const SweepPlan& plan = task.plan;
    const std::vector<Target> all = unread_targets(build_sweep(plan, task.measured));
    KernelRunner runner(worker_, plan, task.measured);
    for (std::size_t done = 0; done < all.size(); done += kLaunchesAtOnce) {
      feedback.progress(plan.label(), "reading counters", done, all.size());
      const std::vector<Target> batch(all.data() + done,
                                      all.data() + std::min(done + kLaunchesAtOnce, all.size()));
      if (read_batch(runner, task, batch) || batch.size() == 1) continue;
      for (const Target& target : batch) read_batch(runner, task, {target});
    }
  }

 private:
  bool read_batch(KernelRunner& runner, Task& task, std::vector<Target> targets) {
    std::vector<Launch> launches;
    launches.reserve(targets.size());
    for (const Target& target : targets) launches.push_back(launch_of(task, target));
    Counted counted;
    try {
      counted = runner.count(launches);
    } catch (const DeviceLost& lost) {
      note_loss(task, targets, lost_under_profiler(lost));
      return false;
    } catch (const Error& error) {
      throw Unreadable(error.what(), error.remedy());
    }
    if (!counted.problem.empty()) throw Unreadable(counted.problem, counted.remedy);
    for (std::size_t i = 0; i < targets.size(); ++i) targets[i].occupancy = counted.occupancy.at(i);
    task.measured.readings.insert(task.measured.readings.end(), targets.begin(), targets.end());
    task.journal.add_counts(targets);
    return true;
  }

  void note_loss(Task& task, const std::vector<Target>& targets, const std::string& problem) {
    ++losses_;
    if (losses_ > kMostLosses)
      throw Unreadable(problem, "Check the kernel with compute-sanitizer, or use --counters off.");
    if (targets.size() > 1) return;
    if (const std::optional<StepIndex> step = targets[0].step) {
      task.measured.ladders[step->ladder].steps[step->step].reason = problem;
      return;
    }
    task.measured.edit_result(task.plan, targets[0].row).why_no_achieved_occupancy = problem;
    task.measured.warn("A row that passed its check has no achieved occupancy, because " + problem +
                       ".");
  }

  WorkerHandle& worker_;
  int losses_ = 0;
};

/// The two ways see different launches, in different states of the cache.
constexpr double kLargestGap = 0.1;

/// Takes the profiler's achieved occupancy out of the counters, unless the user asked for it.
/// Returns whether the samples agree with it.
bool confirm_samples(const Sweep& sweep, std::vector<Diagnosis>& profiled, Measurements& measured) {
  std::vector<double> gaps;
  for (Diagnosis& each : profiled) {
    const auto counter = each.counters.find(kAchievedOccupancy);
    if (counter == each.counters.end()) continue;
    const std::optional<double> sampled = each.step ? sweep.step_at(*each.step).achieved_occupancy
                                                    : sweep.rows[each.row].achieved_occupancy;
    if (sampled) gaps.push_back(std::abs(*sampled - counter->second / 100));
    if (std::ranges::count(each.requested, kAchievedOccupancy) == 0) each.counters.erase(counter);
  }
  if (gaps.empty() || std::ranges::none_of(measured.readings, &OccupancyReading::is_sampled))
    return true;
  measured.largest_gap = std::round(1e5 * std::ranges::max(gaps)) / 1e5;
  if (*measured.largest_gap <= kLargestGap) return true;
  measured.why_no_sampling = "its readings disagreed with the range profiler's";
  std::erase_if(measured.readings, [](const OccupancyReading& each) { return each.is_sampled; });
  return false;
}

void read_diagnosis(WorkerHandle& worker, Task& task, std::vector<Diagnosis>& diagnoses) {
  const SweepPlan& plan = task.plan;
  const std::vector<std::string> metrics = profiled_metrics(plan.kernel().measure);
  std::vector<std::string> requested;
  for (const MetricSpec& metric : plan.kernel().measure.metrics) {
    if (std::ranges::count(requested, metric.name) == 0) requested.push_back(metric.name);
  }
  std::vector<Launch> launches;
  launches.reserve(diagnoses.size());
  for (const Diagnosis& each : diagnoses)
    launches.push_back(launch_of(task, {each.row, each.step}));

  Profiled profiled;
  try {
    profiled = KernelRunner(worker, plan, task.measured).profile(launches, metrics);
  } catch (const DeviceLost& lost) {
    profiled = {{},
                lost_under_profiler(lost),
                "Check the kernel with compute-sanitizer, or use --no-diagnosis."};
  }
  if (profiled.problem.empty()) {
    for (std::size_t i = 0; i < launches.size(); ++i)
      diagnoses[i].counters = std::move(profiled.values.at(i));
  } else if (plan.kernel().measure.diagnosis) {
    task.measured.warn(
        fmt::format("The diagnosis has no counters: {}. {}", profiled.problem, profiled.remedy));
  }
  for (Diagnosis& each : diagnoses) {
    each.requested = requested;
    if (each.counters.empty())
      each.why_no_counters = profiled.problem.empty() ? "CUPTI gave no values" : profiled.problem;
  }
}

}  // namespace

Launch launch_of(const Task& task, const OccupancyReading& target) {
  if (!target.step) return task.plan.launch_of(target.row);
  const Ladder& ladder = task.measured.ladders[target.step->ladder];
  return launch_of_step(task.plan, ladder, ladder.steps[target.step->step]);
}

std::vector<OccupancyReading> unread_targets(const Sweep& sweep) {
  std::vector<OccupancyReading> targets;
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const Row& row = sweep.rows[i];
    if (row.status == Status::ok && !row.same_as && !row.achieved_occupancy) targets.push_back({i});
  }
  for (std::size_t i = 0; i < sweep.ladders.size(); ++i) {
    const Ladder& ladder = sweep.ladders[i];
    for (std::size_t step = 0; step < ladder.steps.size(); ++step) {
      if (ladder.steps[step].time && !ladder.steps[step].achieved_occupancy)
        targets.push_back({ladder.row, StepIndex{i, step}});
    }
  }
  return targets;
}

std::vector<std::string> profiled_metrics(const MeasureSpec& measure) {
  if (!measure.diagnosis) return {kAchievedOccupancy};
  std::vector<std::string> metrics = diagnosis_metrics();
  metrics.emplace_back(kAchievedOccupancy);
  for (const MetricSpec& metric : measure.metrics) {
    if (std::ranges::count(metrics, metric.name) == 0) metrics.push_back(metric.name);
  }
  return metrics;
}

std::optional<Error> read_counters(WorkerHandle& worker, const std::vector<Task*>& tasks,
                                   const Feedback& feedback) {
  Counting counting(worker);
  try {
    for (Task* task : tasks) counting.read(*task, feedback);
  } catch (const Unreadable& error) {
    return Error(error.what(), error.remedy());
  }
  return std::nullopt;
}

bool read_diagnoses(WorkerHandle& worker, const std::vector<Task*>& tasks,
                    const Feedback& feedback) {
  bool samples_hold = true;
  for (Task* task : tasks) {
    const bool diagnoses = task->plan.kernel().measure.diagnosis;
    if (!diagnoses && std::ranges::none_of(task->measured.readings, &OccupancyReading::is_sampled))
      continue;
    const Sweep sweep = build_sweep(task->plan, task->measured);
    if (!sweep.verdict) continue;
    feedback.progress(task->plan.label(), "diagnosing", 0, 0);
    std::vector<Diagnosis> subjects = choose_subjects(sweep);
    read_diagnosis(worker, *task, subjects);
    if (!confirm_samples(sweep, subjects, task->measured)) samples_hold = false;
    if (diagnoses) task->measured.diagnoses = std::move(subjects);
  }
  return samples_hold;
}

void vet_metrics(WorkerHandle& worker, const Spec& spec) {
  std::vector<MetricSpec> wanted;
  for (const KernelSpec& kernel : spec.kernels) {
    const MeasureSpec& measure = kernel.measure;
    if (measure.diagnosis)
      wanted.insert(wanted.end(), measure.metrics.begin(), measure.metrics.end());
  }
  if (wanted.empty()) return;
  std::vector<std::string> names;
  names.reserve(wanted.size());
  for (const MetricSpec& metric : wanted) names.push_back(metric.name);
  // In a worker of its own, since the one that times must not have CUPTI attached.
  const std::vector<MetricFault> faults = worker.start_another()->vet_metrics(names);
  if (faults.empty()) return;
  throw InputError(std::ranges::find(wanted, faults[0].metric, &MetricSpec::name)->where,
                   faults[0].problem, faults[0].remedy);
}

}  // namespace launchtune
