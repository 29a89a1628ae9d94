#include "tune/counting.h"

#include <fmt/core.h>

#include <algorithm>

#include "tune/ladder.h"

namespace launchtune {
namespace {

constexpr std::size_t kLaunchesAtOnce = 96;
/// Past this many lost workers, the profiler is at fault and not a row.
constexpr int kMostLosses = 4;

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

}  // namespace

std::string lost_under_profiler(const DeviceLost& lost) {
  return fmt::format("the worker was lost under the profiler: {}", lost.what());
}

Launch launch_of(const Task& task, const OccupancyReading& target) {
  if (!target.step) return task.plan.launch_of(target.row);
  const Ladder& ladder = task.measured.ladders[target.step->ladder];
  return launch_of_step(task.plan, ladder, ladder.steps[target.step->step]);
}

std::vector<OccupancyReading> unread_targets(const Sweep& sweep) {
  std::vector<OccupancyReading> targets;
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const Row& row = sweep.rows[i];
    if (row.status == Status::ok && !row.same_as && !row.achieved_occupancy &&
        row.why_no_achieved_occupancy.empty())
      targets.push_back({i});
  }
  for (std::size_t i = 0; i < sweep.ladders.size(); ++i) {
    const Ladder& ladder = sweep.ladders[i];
    for (std::size_t step = 0; step < ladder.steps.size(); ++step) {
      const Step& each = ladder.steps[step];
      if (each.time && !each.achieved_occupancy && each.reason.empty())
        targets.push_back({ladder.row, StepIndex{i, step}});
    }
  }
  return targets;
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

}  // namespace launchtune
