#include "tune/gpu_scheduler.h"

#include <fmt/core.h>

#include "results/analysis/scaling.h"
#include "base/text.h"
#include "base/statistics.h"
#include "tune/audit/auditor.h"
#include "tune/cross_check.h"
#include "tune/searcher.h"

namespace launchtune {
namespace {

constexpr double kLongSweepS = 60;
constexpr double kRowOverheadUs = 500;

std::string long_sweep_notice(const Sweep& sweep, double expected_s) {
  const auto rounded = [](double s) {
    return s < 120    ? fmt::format("{:.0f}s", s)
           : s < 7200 ? fmt::format("{:.0f}min", s / 60)
                      : fmt::format("{:.0f}h", s / 3600);
  };
  return fmt::format(
      "{}: all {} configurations will take about {}; to search them instead, stop this and give --budget {}",
      printable(label_of(sweep)), sweep.rows.size(), rounded(expected_s),
      rounded(std::clamp(expected_s / 10, 15.0, 600.0)));
}

void compare_with_empty_launch(KernelRunner& runner, SweepPlan& plan) {
  Sweep& sweep = plan.sweep;
  try {
    sweep.empty_launch_us = median(runner.time_empty(sweep.rows[sweep.verdict->best]));
  } catch (const DeviceLost& lost) {
    plan.warn(fmt::format("An empty launch could not be timed: {}.", lost.what()));
  }
  if (const std::optional<std::string> warning = empty_launch_warning(sweep)) plan.warn(*warning);
}

}  // namespace

bool GpuScheduler::recall_whole(Task& task) {
  SweepPlan& plan = task.plan;
  std::optional<Sweep> timed = task.journal.recall_timed();
  if (!timed || timed->rows.size() != plan.sweep.rows.size()) return false;
  // Its times are still in the log, so only the final is held again.
  const AuditMode had = timed->audit ? timed->audit->mode : AuditMode::off;
  const AuditMode wanted = plan.sweep.audit->mode;
  if (had != wanted && had != AuditMode::full && wanted != AuditMode::off) return false;
  plan.close();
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

/// So that a kernel's sizes have rows in common, from which one build can be chosen.
std::vector<Candidate> GpuScheduler::winners_at_other_sizes(const Task& task) const {
  std::vector<Candidate> winners;
  for (const Task* earlier : tasks_) {
    const SweepPlan& plan = earlier->plan;
    if (plan.space().kernel == task.plan.space().kernel && plan.sweep.verdict)
      winners.push_back(plan.space().candidates[plan.sweep.verdict->best]);
  }
  return winners;
}

void GpuScheduler::screen_all(Task& task, Race& race, bool resumed, const Progress& progress, const Notice& notice) {
  SweepPlan& plan = task.plan;
  // The first variants may be the quickest to compile, so it speaks again whenever its estimate has doubled.
  for (double worth_telling_s = kLongSweepS; !plan.all_resolved();) {
    const std::size_t before = plan.resolved();
    const double rows_left =
        static_cast<double>(plan.sweep.rows.size() - before) - static_cast<double>(task.past.timed.size());
    const double expected_s =
        std::max(queue_.backlog_s(), rows_left * (kRowOverheadUs + 1.5 * cost_of_sample(race.control_us())) / 1e6) +
        static_cast<double>(plan.sweep.rows.size()) * task.counting_s(race.control_us());
    if (expected_s > worth_telling_s) {
      notice(long_sweep_notice(plan.sweep, expected_s));
      worth_telling_s = 2 * expected_s;
    }

    // The earlier control must come first, wherever it is among the rows.
    const std::vector<std::size_t> rows = [&] {
      const ScopeTimer timer(phases_s["await_compiler"]);
      return resumed && !race.has_control() ? plan.resolve_rest() : plan.resolve_more();
    }();
    std::size_t seen = 0;
    const ScopeTimer timer(phases_s["screen"]);
    race.screen(rows, [&] {
      progress(plan.sweep, "checking", before + (plan.resolved() - before) * ++seen / rows.size(),
               plan.sweep.rows.size());
    });
  }
}

/// Returns false if a ladder has rejected its row.
bool GpuScheduler::explain_winner(KernelRunner& runner, SweepPlan& plan, double spread, const Progress& progress) {
  start_nvcc_build(plan, plan.sweep.verdict->best, queue_);
  if (plan.space().kernel->measure.ladder == LadderMode::off) return true;
  progress(plan.sweep, "climbing the ladder", 0, 0);
  const ScopeTimer timer(phases_s["ladder"]);
  return climb_ladders(runner, plan, spread, ladder_budget_, random_);
}

/// Races the rows that are left, until a winner stands its audit and its ladder.
void GpuScheduler::choose_winner(SweepPlan& plan, KernelRunner& runner, Race& race, const Progress& progress) {
  const auto timed = [&](const char* phase, const char* stage, const auto& work) {
    progress(plan.sweep, stage, 0, 0);
    const ScopeTimer timer(phases_s[phase]);
    return work();
  };
  Auditor auditor(worker_, runner, plan);
  for (double credited_us = 0;;) {
    timed("race", "racing", [&] { race.run_rounds(); });
    timed("final", "timing the finalists", [&] { race.run_final(); });
    runner.make_ready();
    race.publish_times();
    plan.conclude("");
    if (timed("audit", "auditing the winner", [&] { return auditor.review(); })) continue;
    if (!plan.sweep.verdict) return;
    runner.make_ready();
    ladder_budget_.earn(runner.spent_us() - std::exchange(credited_us, runner.spent_us()));
    if (explain_winner(runner, plan, race.spread(), progress) &&
        !timed("audit", "auditing the winner", [&] { return auditor.review_ladders(); })) {
      return compare_with_empty_launch(runner, plan);
    }
    plan.sweep.ladders.clear();
    plan.sweep.challenge.reset();
  }
}

/// Returns false if the sweep turns out to have no reference.
bool GpuScheduler::race(Task& task, KernelRunner& runner, const Progress& progress, const Notice& notice) {
  const Stopwatch since_start;
  const auto timed = [&](const char* phase, const auto& work) {
    const ScopeTimer timer(phases_s[phase]);
    return work();
  };
  SweepPlan& plan = task.plan;
  const bool resumed = task.past.control.has_value();
  Race race(runner, task, card(), random_);
  try {
    progress(plan.sweep, "checking", 0, plan.sweep.rows.size());
    timed("set_up", [&] {
      if (runner.establish_reference()) race.use_as_control(plan.sweep.baseline);
    });
    if (plan.is_open()) {
      timed("search", [&] { search_sweep(task, race, {queue_, progress, since_start, winners_at_other_sizes(task)}); });
    } else {
      screen_all(task, race, resumed, progress, notice);
    }
    choose_winner(plan, runner, race, progress);
  } catch (const NoReference& missing) {
    // Rows that passed were checked against a reference that has since proved unreliable, so none is published.
    task.journal.forget();
    plan.close();
    plan.resolve_rest();
    plan.withdraw(missing.what());
    return false;
  } catch (...) {
    race.publish_times();
    race.publish_conditions();
    throw;
  }
  race.publish_conditions();
  return true;
}

void GpuScheduler::time(Task& task, const Progress& progress, const Notice& notice) {
  tasks_.push_back(&task);
  for (const std::size_t point : task.past.chosen) task.plan.admit(point, queue_);
  if (recall_whole(task)) return;
  Sweep& sweep = task.plan.sweep;
  sweep.gpu_uuid = gpu_.uuid;
  KernelRunner runner(worker_, task.plan, &task.journal);
  if (race(task, runner, progress, notice)) task.journal.keep_timed(sweep);
}

std::optional<Error> GpuScheduler::count(const Progress& progress) {
  std::optional<Error> fault = [&] {
    const ScopeTimer timer(phases_s["counters"]);
    worker_.turn_to_counting();
    return read_counters(worker_, tasks_, progress);
  }();
  if (fault) {
    for (Task* task : tasks_) task->why_no_counters = fault->what();
    return fault;
  }
  const ScopeTimer timer(phases_s["diagnosis"]);
  read_diagnoses(worker_, tasks_, progress);
  return std::nullopt;
}

}  // namespace launchtune
