#include "tune/counting.h"

#include <fmt/core.h>

#include <algorithm>

#include "results/analysis/diagnosis.h"
#include "results/analysis/evidence.h"
#include "results/analysis/ladder.h"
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

Launch launch_of(const SweepPlan& plan, const Target& target) {
  if (!target.step) return plan.launch_of(target.row);
  return launch_of_step(plan, plan.sweep.ladders[target.step->ladder], plan.sweep.step_at(*target.step));
}

std::vector<Target> targets_of(const Sweep& sweep) {
  std::vector<Target> targets;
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

struct Unreadable : Error {
  using Error::Error;
};

class Counting {
 public:
  explicit Counting(WorkerHandle& worker) : worker_(worker) {}

  /// Throws Unreadable if counters cannot be read.
  void read(Task& task, const Progress& progress) {
    SweepPlan& plan = task.plan;
    const std::vector<Target> all = targets_of(plan.sweep);
    KernelRunner runner(worker_, plan);
    for (std::size_t done = 0; done < all.size(); done += kLaunchesAtOnce) {
      progress(plan.sweep, "reading counters", done, all.size());
      const std::vector<Target> batch(all.data() + done, all.data() + std::min(done + kLaunchesAtOnce, all.size()));
      if (read_batch(runner, task, batch) || batch.size() == 1) continue;
      for (const Target& target : batch) read_batch(runner, task, {target});
    }
  }

 private:
  bool read_batch(KernelRunner& runner, Task& task, std::vector<Target> targets) {
    SweepPlan& plan = task.plan;
    std::vector<Launch> launches;
    launches.reserve(targets.size());
    for (const Target& target : targets) launches.push_back(launch_of(plan, target));
    Counted counted;
    try {
      counted = runner.count(launches);
    } catch (const DeviceLost& lost) {
      note_loss(plan, targets, lost_under_profiler(lost));
      return false;
    } catch (const Error& error) {
      throw Unreadable(error.what(), error.remedy());
    }
    if (!counted.problem.empty()) throw Unreadable(counted.problem, counted.remedy);
    for (std::size_t i = 0; i < targets.size(); ++i) targets[i].occupancy = counted.occupancy.at(i);
    apply_counts(plan.sweep, targets);
    task.journal.add_counts(targets);
    return true;
  }

  void note_loss(SweepPlan& plan, const std::vector<Target>& targets, const std::string& problem) {
    if (++losses_ > kMostLosses)
      throw Unreadable(problem, "Check the kernel with compute-sanitizer, or use --counters off.");
    if (targets.size() > 1) return;
    if (const std::optional<StepIndex> step = targets[0].step) {
      plan.sweep.ladders[step->ladder].steps[step->step].reason = problem;
      return;
    }
    plan.sweep.rows[targets[0].row].why_no_achieved_occupancy = problem;
    plan.warn("A row that passed its check has no achieved occupancy, because " + problem + ".");
  }

  WorkerHandle& worker_;
  int losses_ = 0;
};

void read_diagnosis(WorkerHandle& worker, SweepPlan& plan) {
  std::vector<std::string> metrics = diagnosis_metrics();
  std::vector<std::string> requested;
  for (const MetricSpec& metric : plan.space().kernel->measure.metrics) {
    if (std::ranges::count(metrics, metric.name) == 0) metrics.push_back(metric.name);
    if (std::ranges::count(requested, metric.name) == 0) requested.push_back(metric.name);
  }
  Sweep& sweep = plan.sweep;
  judge_ladders(sweep);  // the counter may have struck steps out
  sweep.diagnoses = choose_subjects(sweep);
  std::vector<Launch> launches;
  launches.reserve(sweep.diagnoses.size());
  for (const Diagnosis& each : sweep.diagnoses) launches.push_back(launch_of(plan, {each.row, each.step}));

  Profiled profiled;
  try {
    profiled = KernelRunner(worker, plan).profile(launches, metrics);
  } catch (const DeviceLost& lost) {
    profiled = {{}, lost_under_profiler(lost), "Check the kernel with compute-sanitizer, or use --no-diagnosis."};
  }
  if (profiled.problem.empty()) {
    for (std::size_t i = 0; i < launches.size(); ++i) sweep.diagnoses[i].counters = std::move(profiled.values.at(i));
  } else {
    plan.warn(fmt::format("The diagnosis has no counters: {}. {}", profiled.problem, profiled.remedy));
  }
  for (Diagnosis& each : sweep.diagnoses) {
    each.requested = requested;
    if (each.counters.empty())
      each.why_no_counters = profiled.problem.empty() ? "CUPTI gave no values" : profiled.problem;
  }
}

}  // namespace

void apply_counts(Sweep& sweep, const std::vector<OccupancyReading>& counts) {
  for (const OccupancyReading& count : counts) {
    if (count.step) {
      confirm_step(sweep, *count.step, count.occupancy);
    } else {
      sweep.rows.at(count.row).achieved_occupancy = count.occupancy;
    }
  }
}

std::optional<Error> read_counters(WorkerHandle& worker, const std::vector<Task*>& tasks, const Progress& progress) {
  Counting counting(worker);
  try {
    for (Task* task : tasks) counting.read(*task, progress);
  } catch (const Unreadable& error) {
    return Error(error.what(), error.remedy());
  }
  return std::nullopt;
}

void read_diagnoses(WorkerHandle& worker, const std::vector<Task*>& tasks, const Progress& progress) {
  for (Task* task : tasks) {
    SweepPlan& plan = task->plan;
    if (!plan.sweep.verdict || !plan.space().kernel->measure.diagnosis) continue;
    progress(plan.sweep, "diagnosing", 0, 0);
    read_diagnosis(worker, plan);
  }
}

void vet_metrics(WorkerHandle& worker, const Spec& spec) {
  std::vector<MetricSpec> wanted;
  for (const KernelSpec& kernel : spec.kernels) {
    const MeasureSpec& measure = kernel.measure;
    if (measure.diagnosis) wanted.insert(wanted.end(), measure.metrics.begin(), measure.metrics.end());
  }
  if (wanted.empty()) return;
  std::vector<std::string> names;
  names.reserve(wanted.size());
  for (const MetricSpec& metric : wanted) names.push_back(metric.name);
  const std::vector<MetricFault> faults = worker.counter().vet_metrics(names);
  if (faults.empty()) return;
  throw InputError(std::ranges::find(wanted, faults[0].metric, &MetricSpec::name)->where, faults[0].problem,
                   faults[0].remedy);
}

}  // namespace launchtune
