#include "tune/gpu_scheduler.h"

#include <fmt/core.h>

#include "base/statistics.h"
#include "base/text.h"
#include "results/analysis/scaling.h"
#include "tune/audit/auditor.h"
#include "tune/cross_check.h"
#include "tune/other_caches.h"
#include "tune/searcher.h"

namespace launchtune {
namespace {

constexpr double kLongSweepS = 60;
constexpr double kRowOverheadUs = 500;

std::string long_sweep_notice(const SweepPlan& plan, double expected_s) {
  const auto rounded = [](double s) {
    return s < 120    ? fmt::format("{:.0f}s", s)
           : s < 7200 ? fmt::format("{:.0f}min", s / 60)
                      : fmt::format("{:.0f}h", s / 3600);
  };
  return fmt::format(
      "{}: all {} configurations will take about {}; to search them instead, stop this and give "
      "--budget {}",
      printable(plan.label()), plan.rows().size(), rounded(expected_s),
      rounded(std::clamp(expected_s / 10, 15.0, 600.0)));
}

void compare_with_empty_launch(KernelRunner& runner, const Row& best) {
  Measurements& measured = runner.measured();
  try {
    measured.empty_launch_us = median(runner.time_empty(best));
  } catch (const DeviceLost& lost) {
    return measured.warn(fmt::format("An empty launch could not be timed: {}.", lost.what()));
  }
  if (const auto warning = empty_launch_warning(best.time->median, *measured.empty_launch_us))
    measured.warn(*warning);
}

}  // namespace

bool GpuScheduler::recall_whole(Task& task) {
  SweepPlan& plan = task.plan;
  const std::optional<Sweep> timed = task.journal.recall_timed();
  if (!timed || timed->rows.size() != plan.rows().size()) return false;

  // Its times are still in the log, so only the final is held again.
  const AuditMode had = timed->audit ? timed->audit->mode : AuditMode::off;
  const AuditMode wanted = task.measured.audit->mode;
  if (had != wanted && had != AuditMode::full && wanted != AuditMode::off) return false;

  plan.close();
  plan.resolve_rest();
  for (std::size_t i = 0; i < timed->rows.size(); ++i) {
    const Row& row = timed->rows[i];
    task.journal.check_code(plan, i, row.resources ? row.resources->code_hash : "");
  }
  task.measured = Measurements(plan, *timed);
  task.measured.readings = task.past.counts;
  if (!task.past.card.ends_with(" " + gpu_.driver) && !task.past.card.empty())
    task.measured.warn("This sweep was timed under another driver, before the run was resumed.");
  if (timed->verdict) {
    task.winner = timed->verdict->best;
    start_nvcc_build(plan, *task.winner, queue_);
  }
  return true;
}

/// So that a kernel's sizes have rows in common, from which one build can be chosen.
std::vector<Candidate> GpuScheduler::winners_at_other_sizes(const Task& task) const {
  std::vector<Candidate> winners;
  for (const Task* earlier : tasks_) {
    const SweepPlan& plan = earlier->plan;
    if (&plan.kernel() == &task.plan.kernel() && earlier->winner)
      winners.push_back(plan.space().candidates[*earlier->winner]);
  }
  return winners;
}

void GpuScheduler::screen_all(Task& task, Race& race, bool resumed, const Feedback& feedback) {
  SweepPlan& plan = task.plan;
  // The first variants may be the quickest to compile, so it speaks again whenever its estimate has
  // doubled.
  for (double worth_telling_s = kLongSweepS; !plan.all_resolved();) {
    const std::size_t before = plan.resolved();
    const double rows_left = static_cast<double>(plan.rows().size() - before) -
                             static_cast<double>(task.past.timed.size());
    const double expected_s =
        std::max(
            queue_.backlog_s(),
            rows_left * (kRowOverheadUs + 1.5 * race.cost_of_sample(race.control_us())) / 1e6) +
        static_cast<double>(plan.rows().size()) * task.counting_s(race.control_us());
    if (expected_s > worth_telling_s) {
      feedback.notice(long_sweep_notice(plan, expected_s));
      worth_telling_s = 2 * expected_s;
    }

    // The earlier control must come first, wherever it is among the rows.
    const std::vector<std::size_t> rows = in_phase("await_compiler", [&] {
      return resumed && !race.has_control() ? plan.resolve_rest() : plan.resolve_more();
    });
    std::size_t seen = 0;
    const ScopeTimer timer(phases_s["screen"]);
    race.screen(rows, [&] {
      feedback.progress(plan.label(), "checking",
                        before + (plan.resolved() - before) * ++seen / rows.size(),
                        plan.rows().size());
    });
  }
}

/// Races the rows that are left, until a winner stands its audit and its ladder.
void GpuScheduler::choose_winner(Task& task, KernelRunner& runner, Engine& engine, Race& race,
                                 const Feedback& feedback) {
  const auto stage = [&](const char* phase, const char* shown, const auto& work) {
    feedback.progress(task.plan.label(), shown, 0, 0);
    return in_phase(phase, work);
  };

  Auditor auditor(worker_, runner);
  for (double credited_us = 0;;) {
    stage("race", "racing", [&] { race.run_rounds(); });
    stage("final", "timing the finalists", [&] { race.run_final(); });
    runner.make_ready();
    race.publish_times();
    const bool has_changed =
        stage("audit", "auditing the winner", [&] { return auditor.review(); });
    if (has_changed) continue;

    Sweep judged = runner.sweep();
    if (!judged.verdict) return;
    const std::size_t best = judged.verdict->best;
    runner.make_ready();
    start_nvcc_build(task.plan, best, queue_);
    ladder_budget_.earn(runner.spent_us() - credited_us);
    credited_us = runner.spent_us();

    bool stands = true;
    if (task.plan.kernel().measure.ladder != LadderMode::off) {
      stands = stage("ladder", "timing the occupancy ladder", [&] {
        return climb_ladders(engine, runner, judged, race.spread(), ladder_budget_);
      });
    }
    const Row best_row = std::exchange(judged, {}).rows[best];  // a sweep can be very large

    if (stands)
      stands = !stage("audit", "auditing the winner", [&] { return auditor.review_ladders(); });
    if (stands) {
      stands = stage("caches", "timing other cache states",
                     [&] { return time_other_caches(engine, runner, race.spread()); });
    }
    if (stands) {
      task.winner = best;
      return compare_with_empty_launch(runner, best_row);
    }
    task.measured.other_caches.clear();
    task.measured.ladders.clear();
    task.measured.challenge.reset();
  }
}

/// Returns false if the sweep turns out to have no reference.
bool GpuScheduler::race(Task& task, const Feedback& feedback) {
  const Stopwatch since_start;
  SweepPlan& plan = task.plan;
  const bool resumed = task.past.control.has_value();
  KernelRunner runner(worker_, plan, task.measured, &task.journal);
  Engine engine(runner, random_);
  Race race(engine, runner, task.past, card(), random_);

  try {
    feedback.progress(plan.label(), "checking", 0, plan.rows().size());
    in_phase("set_up", [&] {
      const bool baseline_passed = runner.establish_reference();
      if (baseline_passed) race.use_as_control(plan.baseline());
    });
    if (plan.is_open()) {
      in_phase("search", [&] {
        search_sweep(task, race, {queue_, feedback, since_start, winners_at_other_sizes(task)});
      });
    } else {
      screen_all(task, race, resumed, feedback);
    }
    choose_winner(task, runner, engine, race, feedback);
  } catch (const NoReference& missing) {
    // Rows that passed were checked against a reference that has since proved unreliable, so none
    // is published.
    task.journal.forget();
    plan.close();
    plan.resolve_rest();
    task.measured.withdraw(missing.what());
    return false;
  } catch (...) {
    if (task.measured.ladders.empty())
      race.publish_times();  // ladders rest on the times as they were published
    race.publish_conditions();
    throw;
  }
  race.publish_conditions();
  return true;
}

void GpuScheduler::time(Task& task, const Feedback& feedback) {
  tasks_.push_back(&task);
  for (const std::size_t point : task.past.chosen) task.plan.admit(point, queue_);
  if (recall_whole(task)) return;

  task.measured.gpu_uuid = gpu_.uuid;
  const bool has_reference = race(task, feedback);
  if (has_reference) task.journal.keep_timed(build_sweep(task.plan, task.measured));
}

std::optional<Error> GpuScheduler::count(const Feedback& feedback) {
  std::optional<Error> fault = in_phase("counters", [&] {
    worker_.turn_to_counting();
    return read_counters(worker_, tasks_, feedback);
  });
  if (fault) {
    for (Task* task : tasks_) task->measured.why_no_counters = fault->what();
    return fault;
  }
  in_phase("diagnosis", [&] { read_diagnoses(worker_, tasks_, feedback); });
  return std::nullopt;
}

}  // namespace launchtune
