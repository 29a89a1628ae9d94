#include "sweep/lane.h"

#include <fmt/core.h>

#include "analysis/scaling.h"
#include "stats/statistics.h"
#include "sweep/cross_check.h"
#include "sweep/race.h"

namespace launchtune {
namespace {

void compare_with_empty_launch(Bench& bench, SweepPlan& plan) {
  Sweep& sweep = plan.sweep;
  try {
    sweep.empty_launch_us = median(bench.time_empty(sweep.rows[sweep.verdict->best]));
  } catch (const DeviceLost& lost) {
    plan.warn(fmt::format("An empty launch could not be timed: {}.", lost.what()));
  }
  if (const std::optional<std::string> warning = empty_launch_warning(sweep)) plan.warn(*warning);
}

}  // namespace

bool Lane::recall_whole(Task& task) {
  SweepPlan& plan = task.plan;
  std::optional<Sweep> timed = task.journal.recall_timed();
  if (!timed || timed->rows.size() != plan.sweep.rows.size()) return false;
  plan.resolve_rest();
  for (std::size_t i = 0; i < timed->rows.size(); ++i) {
    Row& row = timed->rows[i];
    task.journal.check_code(plan.sweep, i, row.resources ? row.resources->code_hash : "");
    row.why_no_achieved_occupancy.clear();
  }
  plan.sweep = std::move(*timed);
  apply_counts(plan.sweep, task.past.counts);
  if (!task.past.card.ends_with(" " + gpu_.driver) && !task.past.card.empty())
    plan.warn("This sweep was timed under another driver, before the run was resumed.");
  if (plan.sweep.verdict) start_nvcc_build(plan, plan.sweep.verdict->best, queue_);
  return true;
}

/// Returns false if the sweep turns out to have no reference.
bool Lane::race(Task& task, Bench& bench, const Progress& progress) {
  const auto timed = [&](const char* phase, const auto& work) {
    const ScopeTimer timer(phases_s[phase]);
    return work();
  };
  SweepPlan& plan = task.plan;
  const bool resumed = task.past.control.has_value();
  Race race(bench, task, card(), random_);
  try {
    progress(plan.sweep, "checking", 0, plan.sweep.rows.size());
    timed("set_up", [&] {
      if (bench.establish_reference()) race.use_as_control(plan.sweep.baseline);
    });
    while (!plan.all_resolved()) {
      const std::size_t before = plan.resolved();
      // The earlier control must come first, wherever it is among the rows.
      const std::vector<std::size_t> rows = timed(
          "await_compiler", [&] { return resumed && !race.has_control() ? plan.resolve_rest() : plan.resolve_more(); });
      std::size_t seen = 0;
      const auto report = [&] {
        progress(plan.sweep, "checking", before + (plan.resolved() - before) * ++seen / rows.size(),
                 plan.sweep.rows.size());
      };
      timed("screen", [&] { race.screen(rows, report); });
    }

    progress(plan.sweep, "racing", 0, 0);
    timed("race", [&] { race.run_rounds(); });
    progress(plan.sweep, "timing the finalists", 0, 0);
    timed("final", [&] { race.run_final(); });
    bench.make_ready();
  } catch (const NoReference& missing) {
    // Rows that passed were checked against a reference that has since proved unreliable, so none is published.
    task.journal.forget();
    plan.resolve_rest();
    plan.conclude(missing.what());
    return false;
  } catch (...) {
    race.publish();
    throw;
  }
  race.publish();
  plan.conclude("");
  if (plan.sweep.verdict) {
    start_nvcc_build(plan, plan.sweep.verdict->best, queue_);
    compare_with_empty_launch(bench, plan);
  }
  if (plan.sweep.verdict && plan.space().kernel->measure.ladder != LadderMode::off) {
    progress(plan.sweep, "climbing the ladder", 0, 0);
    timed("ladder", [&] { climb_ladders(bench, plan, race.spread(), ladder_budget_, random_); });
  }
  return true;
}

void Lane::time(Task& task, const Progress& progress) {
  tasks_.push_back(&task);
  if (recall_whole(task)) return;
  Sweep& sweep = task.plan.sweep;
  sweep.gpu_uuid = gpu_.uuid;
  Bench bench(rig_, task.plan, &task.journal);
  if (race(task, bench, progress)) task.journal.keep_timed(sweep);
}

std::optional<Error> Lane::count(const Progress& progress) {
  std::optional<Error> fault = [&] {
    const ScopeTimer timer(phases_s["counters"]);
    rig_.turn_to_counting();
    return read_counters(rig_, tasks_, progress);
  }();
  if (fault) {
    for (Task* task : tasks_) task->why_no_counters = fault->what();
    return fault;
  }
  const ScopeTimer timer(phases_s["diagnosis"]);
  read_diagnoses(rig_, tasks_, progress);
  return std::nullopt;
}

}  // namespace launchtune
