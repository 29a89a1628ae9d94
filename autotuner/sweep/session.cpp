#include "sweep/session.h"

#include <fmt/core.h>

#include <array>
#include <ctime>

#include "analysis/diagnosis.h"
#include "analysis/ladder.h"
#include "analysis/ranking.h"
#include "analysis/scaling.h"
#include "base/stopwatch.h"
#include "space/architecture.h"
#include "space/problem.h"
#include "stats/statistics.h"
#include "sweep/counting.h"
#include "sweep/cross_check.h"
#include "sweep/race.h"

namespace launchtune {
namespace {

Run begin_run(RunKind kind, const Spec& spec, const GpuLimits& gpu, const std::string& arch, const BuildQueue& queue) {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> started{};
  std::strftime(started.data(), started.size(), "%FT%TZ", gmtime_r(&now, &utc));
  return {.kind = kind,
          .started = started.data(),
          .config_json = resolved_json(spec),
          .environment = {.arch = arch,
                          .toolkit = queue.toolchain().version(),
                          .launchtune = LAUNCHTUNE_VERSION,
                          .sms = gpu.sms > 0 ? std::optional(gpu.sms) : std::nullopt}};
}

/// Closes a sweep: whatever has not been measured by now never will be.
void conclude(SweepPlan& plan, const std::string& why_not_measured) {
  for (Row& row : plan.sweep.rows) {
    if (row.status != Status::planned && (row.status != Status::not_measured || !row.reason.empty())) continue;
    row.status = Status::not_measured;
    row.reason = why_not_measured;
  }
  plan.copy_to_repeats();
  judge(plan.sweep);
}

/// Where there are no counters, says why. The rules that need none still apply.
void finish_explanation(SweepPlan& plan, const std::string& why_no_counters) {
  Sweep& sweep = plan.sweep;
  for (Ladder& ladder : sweep.ladders) {
    for (Step& step : ladder.steps) {
      if (step.state == StepState::unconfirmed && step.reason.empty()) step.reason = why_no_counters;
    }
  }
  judge_ladders(sweep);
  if (!sweep.verdict || !plan.space().kernel->measure.diagnosis) return;
  if (sweep.diagnoses.empty()) sweep.diagnoses = choose_subjects(sweep);
  for (Diagnosis& each : sweep.diagnoses) {
    if (each.counters.empty() && each.why_no_counters.empty()) each.why_no_counters = why_no_counters;
  }
  diagnose(sweep, plan.gpu().sms);
}

void compare_with_empty_launch(Bench& bench, SweepPlan& plan) {
  Sweep& sweep = plan.sweep;
  try {
    sweep.empty_launch_us = median(bench.time_empty(sweep.rows[sweep.verdict->best]));
  } catch (const DeviceLost& lost) {
    plan.warn(fmt::format("An empty launch could not be timed: {}.", lost.what()));
  }
  if (const std::optional<std::string> warning = empty_launch_warning(sweep)) plan.warn(*warning);
}

void require_counters(Rig& rig) {
  Counted probe;
  try {
    probe = rig.device().count({});
  } catch (const DeviceLost& lost) {
    probe = {{}, lost.what(), "Run `launchtune doctor`."};
  }
  if (!probe.problem.empty()) throw EnvironmentError("counters are required, but " + probe.problem, probe.remedy);
  // A process that has once profiled times short kernels otherwise, by up to 2% on an H100, which changes winners.
  rig.discard();
}

}  // namespace

Run make_plan(const Spec& spec, const GpuLimits& gpu, const std::string& arch, BuildQueue& queue,
              const Progress& progress) {
  Run run = begin_run(RunKind::plan, spec, gpu, arch, queue);
  const Stopwatch watch;
  for (SweepPlan& plan : plan_sweeps(spec, gpu, arch, queue)) {
    while (!plan.all_resolved()) {
      plan.resolve_more();
      progress(plan.sweep, "compiling", plan.resolved(), plan.sweep.rows.size());
    }
    run.sweeps.push_back(std::move(plan.sweep));
  }
  run.phases_s["prepare"] = watch.seconds();
  run.complete = true;
  return run;
}

Session::Session(const Spec& spec, Rig& rig, BuildQueue& queue, CounterMode counters, std::uint64_t shuffle_seed)
    : rig_(rig), queue_(queue), counters_(counters), random_(shuffle_seed) {
  const Stopwatch watch;
  const DeviceInfo gpu = rig.device().info();
  run_ = begin_run(RunKind::run, spec, gpu.limits, architecture_name(gpu.limits), queue);
  run_.environment.gpu = gpu.name;
  run_.environment.driver = gpu.driver;
  run_.phases_s["find_gpu"] = watch.seconds();

  const ScopeTimer timer(run_.phases_s["prepare"]);
  plans_ = plan_sweeps(spec, gpu.limits, run_.environment.arch, queue, &rig.device());
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    SweepPlan& plan = plans_[i];
    plan.sweep.gpu_uuid = gpu.uuid;
    write_index_fills(plan.space(), fills_.path() / std::to_string(i), plan.problem);
    start_nvcc_build(plan, plan.sweep.baseline, queue);
  }
  // No later work would hide the last winner's second build, unless counters are read.
  if (counters == CounterMode::off) start_nvcc_builds_ahead(plans_.back(), queue);
  if (counters == CounterMode::required) require_counters(rig);
  if (counters != CounterMode::off) vet_metrics(rig, spec);
  if (counters == CounterMode::off) why_no_counters_ = "--counters off";
}

void Session::time_sweep(SweepPlan& plan, const Progress& progress) {
  const auto timed = [&](const char* phase, const auto& work) {
    const ScopeTimer timer(run_.phases_s[phase]);
    return work();
  };
  Bench bench(rig_, plan);
  Race race(bench, plan, random_);
  try {
    progress(plan.sweep, "checking", 0, plan.sweep.rows.size());
    timed("set_up", [&] {
      if (bench.establish_reference()) race.use_as_control(plan.sweep.baseline);
    });
    while (!plan.all_resolved()) {
      const std::size_t before = plan.resolved();
      const std::vector<std::size_t> rows = timed("await_compiler", [&] { return plan.resolve_more(); });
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
    while (!plan.all_resolved()) plan.resolve_more();
    conclude(plan, missing.what());
    return;
  } catch (...) {
    race.publish();
    throw;
  }
  race.publish();
  conclude(plan, "");
  if (!plan.sweep.verdict) return;
  start_nvcc_build(plan, plan.sweep.verdict->best, queue_);
  compare_with_empty_launch(bench, plan);
  if (plan.space().kernel->measure.ladder == LadderMode::off) return;
  progress(plan.sweep, "climbing the ladder", 0, 0);
  timed("ladder", [&] { climb_ladders(bench, plan, race.spread(), ladder_budget_, random_); });
}

void Session::count(const Progress& progress) {
  const std::optional<Error> fault = [&] {
    const ScopeTimer timer(run_.phases_s["counters"]);
    return read_counters(rig_, plans_, progress);
  }();
  if (fault) {
    why_no_counters_ = fault->what();
    if (counters_ == CounterMode::required)
      throw EnvironmentError("counters are required, but " + why_no_counters_, fault->remedy());
    run_.warnings.push_back(fmt::format("Achieved occupancy was not measured: {}. {}", fault->what(), fault->remedy()));
    return;
  }
  const ScopeTimer timer(run_.phases_s["diagnosis"]);
  read_diagnoses(rig_, plans_, progress);
}

void Session::measure(const Progress& progress) {
  for (SweepPlan& plan : plans_) time_sweep(plan, progress);
  // The profiler slows even the launches that it does not profile, so it starts only once all timing is over.
  if (counters_ != CounterMode::off) count(progress);
  {
    const ScopeTimer timer(run_.phases_s["stop_worker"]);
    rig_.discard();
  }
  const ScopeTimer timer(run_.phases_s["await_nvcc"]);
  for (SweepPlan& plan : plans_) compare_with_nvcc(plan, queue_);
  run_.complete = true;
}

Run Session::take_run() {
  for (SweepPlan& plan : plans_) {
    for (Row& row : plan.sweep.rows) {
      if (row.status == Status::ok && !row.achieved_occupancy && row.why_no_achieved_occupancy.empty()) {
        row.why_no_achieved_occupancy = why_no_counters_;
      }
    }
    conclude(plan, "the run was stopped first");
    finish_explanation(plan, why_no_counters_);
    run_.sweeps.push_back(std::move(plan.sweep));
  }
  for (std::string& warning : scaling_warnings(run_)) run_.warnings.push_back(std::move(warning));
  return std::move(run_);
}

}  // namespace launchtune
