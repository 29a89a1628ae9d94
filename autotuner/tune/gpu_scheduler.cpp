#include "tune/gpu_scheduler.h"

#include <fmt/core.h>

#include "base/statistics.h"
#include "base/text.h"
#include "results/analysis/scaling.h"
#include "tune/audit/auditor.h"
#include "tune/diagnosing.h"
#include "tune/other_caches.h"
#include "tune/searcher.h"
#include "tune/shipped_code.h"
#include "tune/timelines.h"

namespace launchtune {
namespace {

constexpr double kLongSweepS = 60;
constexpr double kRowOverheadUs = 500;
/// nvcc takes about a second at least, so a smaller budget's share would be waited in vain.
constexpr double kLeastBudgetToWaitS = 8;
constexpr double kShareToWait = 0.125;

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

bool searches_against_clock(const SweepPlan& plan) {
  return plan.is_open() && plan.kernel().sweep.search.budget.evaluations == 0;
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
    start_shipped_build(plan, *task.winner, queue_);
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

void GpuScheduler::screen_all(Task& task, Screening& screening, const Feedback& feedback) {
  SweepPlan& plan = task.plan;
  const bool resumed = task.past.control.has_value();
  // The first variants may be the quickest to compile, so it speaks again whenever its estimate has
  // doubled.
  for (double worth_telling_s = kLongSweepS; !plan.all_resolved();) {
    const std::size_t before = plan.resolved();
    const double rows_left = static_cast<double>(plan.rows().size() - before) -
                             static_cast<double>(task.past.timed.size());
    const double expected_s =
        std::max(queue_.backlog_s(),
                 rows_left *
                     (kRowOverheadUs + 1.5 * screening.cost_of_sample(screening.control_us())) /
                     1e6) +
        static_cast<double>(plan.rows().size()) * task.counting_s(screening.control_us());
    if (expected_s > worth_telling_s) {
      feedback.notice(long_sweep_notice(plan, expected_s));
      worth_telling_s = 2 * expected_s;
    }

    // The earlier control must come first, wherever it is among the rows.
    const std::vector<std::size_t> rows = in_phase("await_compiler", [&] {
      return resumed && !screening.has_control() ? plan.resolve_rest() : plan.resolve_more();
    });
    std::size_t seen = 0;
    const ScopeTimer timer(phases_s["screen"]);
    screening.screen(rows, random_, [&] {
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

  // The winner usually has the leader's code, and nvcc may take longer than the rest of the run.
  if (const std::optional<std::size_t> leader = race.leader())
    start_shipped_build(task.plan, *leader, queue_);

  Auditor auditor(worker_, runner, task.budget_s, task.runners_up);
  for (double credited_us = 0;;) {
    stage("race", "racing", [&] { race.run_rounds(); });
    stage("final", "timing the finalists", [&] {
      sampler_.await_stop();
      race.run_final();
    });
    runner.make_ready();
    race.publish_times();
    const bool has_changed =
        stage("audit", "auditing the winner", [&] { return auditor.review(); });
    if (has_changed) continue;
    if (!in_phase("counters", [&] { return sampler_.sample_missed_rows(task, runner); })) continue;

    Sweep judged = runner.sweep();
    if (!judged.verdict) return;
    const std::size_t best = judged.verdict->best;
    runner.make_ready();
    start_shipped_build(task.plan, best, queue_);
    ladder_budget_.earn(runner.spent_us() - credited_us);
    credited_us = runner.spent_us();

    bool stands = true;
    if (task.plan.kernel().measure.ladder != LadderMode::off) {
      stands = stage("ladder", "timing the occupancy ladder", [&] {
        sampler_.start(task);
        return climb_ladders(engine, runner, judged, race, ladder_budget_, sampler_);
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
      sampler_.keep_steps();
      task.winner = best;
      if (is_slow_to_open(task.plan.buffer_set()))
        in_phase("timeline", [&] { trace_timelines(sampler_, task, runner); });
      return compare_with_empty_launch(runner, best_row);
    }
    task.measured.other_caches.clear();
    task.measured.ladders.clear();
    task.measured.challenge.reset();
  }
}

void GpuScheduler::screen(Task& task, KernelRunner& runner, Screening& screening,
                          const Stopwatch& since_start, const Feedback& feedback) {
  SweepPlan& plan = task.plan;
  feedback.progress(plan.label(), "checking", 0, plan.rows().size());
  const bool baseline_passed = in_phase("set_up", [&] { return runner.establish_reference(); });
  in_phase("await_sampler", [&] { sampler_.start(task); });
  task.is_sampled = sampler_.is_running();
  if (baseline_passed) in_phase("set_up", [&] { screening.begin_with_baseline(); });
  if (task.is_sampled)
    worker_.device().prepare_profile(sampler_.chip(), profiled_metrics(plan.kernel().measure));

  if (plan.is_open()) {
    in_phase("search", [&] {
      search_sweep(task, screening, {queue_, feedback, since_start, winners_at_other_sizes(task)});
    });
  } else {
    screen_all(task, screening, feedback);
  }
  in_phase("screen", [&] {
    screening.finish();
    sampler_.stop();
    worker_.settle();
  });
}

/// Gives those of the rows whose shipped code is another that code. Returns whether there were any.
/// The sweep is then as if it were resumed, with those rows still to do.
bool GpuScheduler::rebuild(Task& task, const std::vector<std::size_t>& rows) {
  const ScopeTimer timer(phases_s["await_nvcc"]);
  const std::vector<std::size_t> others = rows_built_otherwise(task.plan, rows, queue_);
  if (others.empty()) return false;

  sampler_.collect();
  task.journal.add_rebuilt(task.plan.use_shipped_code(others, queue_));
  task.past = task.journal.recall();
  task.was_rebuilt = true;
  task.winner.reset();
  const AuditMode mode = task.measured.audit->mode;
  task.measured = {};
  task.measured.audit = Audit{mode};
  start_shipped_builds_ahead(task.plan, queue_);
  return true;
}

/// Finding out early that the compilers differ spares a second screen, final and audit.
bool GpuScheduler::rebuild_doubtful_baseline(Task& task) {
  return std::exchange(task.has_doubtful_baseline, false) && rebuild(task, {task.plan.baseline()});
}

/// A search against the clock cannot afford to wait long, and then finds out afterwards.
bool GpuScheduler::can_settle_doubt_first(const Task& task) {
  if (!task.has_doubtful_baseline || !searches_against_clock(task.plan)) return true;
  const double patience_s = task.budget_s < kLeastBudgetToWaitS ? 0 : kShareToWait * task.budget_s;
  return in_phase("await_nvcc", [&] {
    return await_shipped_build(task.plan, task.plan.baseline(), queue_, patience_s);
  });
}

GpuScheduler::Ending GpuScheduler::race(Task& task, const Stopwatch& since_start,
                                        const Feedback& feedback) {
  SweepPlan& plan = task.plan;
  task.measured.gpu_uuid = gpu_.uuid;
  std::ranges::copy_if(task.past.counts, std::back_inserter(task.measured.readings),
                       [](const OccupancyReading& each) { return !each.step; });
  KernelRunner runner(worker_, plan, task.measured, &task.journal);
  Engine engine(runner, random_);
  Race race(engine, runner);
  Screening screening(engine, runner, race, sampler_, task.past, card());

  try {
    screen(task, runner, screening, since_start, feedback);
    if (rebuild_doubtful_baseline(task)) return Ending::rebuilt;
    if (task.was_rebuilt) {
      in_phase("race", [&] { race.run_rounds(); });
      race.publish_times();
      if (rebuild(task, leading_rows(plan, runner.sweep(), queue_.jobs()))) return Ending::rebuilt;
    }
    choose_winner(task, runner, engine, race, feedback);
  } catch (const NoReference& missing) {
    // Rows that passed were checked against a reference that has since proved unreliable, so none
    // is published.
    sampler_.stop();
    sampler_.collect();
    task.journal.forget();
    plan.close();
    plan.resolve_rest();
    task.measured.withdraw(missing.what());
    return Ending::no_reference;
  } catch (...) {
    if (task.measured.ladders.empty())
      race.publish_times();  // ladders rest on the times as they were published
    race.publish_conditions();
    task.measured.was_stopped = true;
    throw;
  }
  race.publish_conditions();
  return Ending::decided;
}

void GpuScheduler::race_to_end(Task& task, const Stopwatch& since_start, const Feedback& feedback) {
  Ending ending = Ending::rebuilt;
  while (ending == Ending::rebuilt) ending = race(task, since_start, feedback);
  if (ending == Ending::no_reference) return;

  // The readings have their own place in the journal.
  std::vector<OccupancyReading> readings = std::exchange(task.measured.readings, {});
  task.journal.keep_timed(build_sweep(task.plan, task.measured));
  task.measured.readings = std::move(readings);
}

void GpuScheduler::time(Task& task, const Feedback& feedback) {
  const Stopwatch since_start;
  SweepPlan& plan = task.plan;
  tasks_.push_back(&task);
  for (const std::size_t point : task.past.chosen) plan.admit(point, queue_);
  task.was_rebuilt = !task.past.rebuilt.empty();
  if (task.was_rebuilt) plan.use_shipped_code(task.past.rebuilt, queue_);
  if (recall_whole(task)) return;

  // The compilers often differ over shared memory, and seldom otherwise.
  task.has_doubtful_baseline = plan.uses_shared_memory(plan.baseline());
  if (can_settle_doubt_first(task)) rebuild_doubtful_baseline(task);
  race_to_end(task, since_start, feedback);
}

void GpuScheduler::confirm_code(const Feedback& feedback) {
  for (Task* task : tasks_) {
    const auto shippable_rows = [&] {
      std::vector<std::size_t> rows{*task->winner, task->plan.baseline()};
      // An export may have to take another row, to suit another size or kernel.
      if (task->plan.space().shares_build) {
        std::ranges::copy(
            leading_rows(task->plan, build_sweep(task->plan, task->measured), queue_.jobs()),
            std::back_inserter(rows));
      }
      return rows;
    };
    while (task->winner && rebuild(*task, shippable_rows())) race_to_end(*task, {}, feedback);
  }
}

std::optional<Error> GpuScheduler::count(const Feedback& feedback) {
  const auto read_the_rest = [&] {
    return in_phase("counters", [&] { return read_counters(worker_, tasks_, feedback); });
  };
  in_phase("counters", [&] { sampler_.collect(); });
  for (Task* task : tasks_) task->measured.why_no_sampling = sampler_.why_not();
  for (Task* task : tasks_) {
    KernelRunner runner(worker_, task->plan, task->measured);
    in_phase("timeline", [&] { trace_timelines(sampler_, *task, runner); });
  }
  in_phase("counters", [&] { sampler_.finish(); });

  std::size_t unread = 0;
  for (const Task* task : tasks_)
    unread += unread_targets(build_sweep(task->plan, task->measured)).size();
  const bool can_count = !sampler_.chip().empty();
  std::optional<Error> fault;
  if (!can_count || unread > kMostReadInPassing) fault = read_the_rest();
  if (!fault) {
    in_phase("diagnosis", [&] { read_diagnoses(worker_, tasks_, feedback); });
    fault = read_the_rest();
  }
  for (Task* task : tasks_) {
    if (fault) task->measured.why_no_counters = fault->what();
  }
  return fault;
}

}  // namespace launchtune
