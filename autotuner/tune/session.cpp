#include "tune/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "results/analysis/scaling.h"
#include "tune/diagnosing.h"
#include "tune/shipped_code.h"

namespace launchtune {
namespace {

void require_counters(WorkerHandle& worker) {
  worker.discard();  // a GPU in exclusive mode has room for one context
  Counted probe;
  try {
    probe = worker.start_another()->count({});
  } catch (const DeviceLost& lost) {
    probe = {{}, lost.what(), "Run `launchtune doctor`."};
  }
  if (!probe.problem.empty())
    throw EnvironmentError("counters are required, but " + probe.problem, probe.remedy);
}

}  // namespace

std::string_view name_of(CounterMode mode) {
  constexpr std::array kNames{"auto", "off", "required"};
  return kNames.at(static_cast<std::size_t>(mode));
}

Session::Session(const Spec& spec, const std::vector<WorkerHandle*>& handles, BuildQueue& queue,
                 const SessionOptions& options)
    : queue_(queue), counters_(options.counters) {
  for (WorkerHandle* worker : handles) {
    schedulers_.emplace_back(*worker, queue, options.shuffle_seed + schedulers_.size());
    worker->device().wake();
    if (counters_ == CounterMode::automatic) schedulers_.back().prepare_sampling();
  }
  WorkerHandle& first = *handles.at(0);
  const GpuLimits& gpu = schedulers_[0].gpu().limits;
  run_ = begin_run(RunKind::run, spec, schedulers_[0].gpu(), queue);
  run_.shard = options.shard;

  const ScopeTimer timer(run_.phases_s["prepare"]);
  plans_ = plan_sweeps(spaces_of(spec, gpu, run_.shard), gpu, run_.environment.arch, queue,
                       &first.device());
  identity_ = identity_of(run_, plans_);
  write_fills(plans_, fills_.path());
  for (SweepPlan& plan : plans_) {
    start_shipped_build(plan, plan.baseline(), queue, plan.uses_shared_memory(plan.baseline()));
    tasks_.push_back({plan});
    tasks_.back().measured.audit = Audit{options.audit};
    tasks_.back().runners_up = options.runners_up;
  }
  // No later work would hide the last winner's second build.
  if (!plans_.empty()) start_shipped_builds_ahead(plans_.back(), queue);
  for (GpuScheduler& scheduler : schedulers_) {
    if (counters_ != CounterMode::required) continue;
    require_counters(scheduler.worker());
    scheduler.prepare_sampling();
  }
  if (counters_ != CounterMode::off) vet_metrics(first, spec);
  share_time(options.since_start.seconds());
}

/// Each sweep pays its part of the preparation, but keeps at least half of its time.
void Session::share_time(double spent_s) {
  const double in_a_row =
      std::ceil(static_cast<double>(tasks_.size()) / static_cast<double>(schedulers_.size()));
  for (Task& task : tasks_) {
    const Budget& budget = task.plan.kernel().sweep.search.budget;
    const double share = budget.for_whole_run ? budget.seconds / in_a_row : budget.seconds;
    task.reads_counters = counters_ != CounterMode::off;
    task.budget_s = std::max(share - spent_s / in_a_row, share / 2);
  }
}

void Session::use_journal(const fs::path& folder) {
  begin_journal(folder, identity_);
  for (std::size_t i = 0; i < tasks_.size(); ++i) {
    tasks_[i].journal = SweepJournal(folder / fmt::format("sweep-{}", i));
    tasks_[i].past = tasks_[i].journal.recall();
  }
}

/// The next sweep, except that one which another of these cards has begun is left to it.
Task* Session::claim(const GpuScheduler& scheduler) {
  const std::scoped_lock lock(mutex_);
  const auto next = std::ranges::find_if(waiting_, [&](const Task* task) {
    return task->past.card == scheduler.card() ||
           std::ranges::count(schedulers_, task->past.card, &GpuScheduler::card) == 0;
  });
  if (failure_ || next == waiting_.end()) return nullptr;
  Task* task = *next;
  waiting_.erase(next);
  return task;
}

void Session::work(GpuScheduler& scheduler, const Feedback& feedback) {
  try {
    while (Task* task = claim(scheduler)) scheduler.time(*task, feedback);
    scheduler.confirm_code(feedback);

    const std::optional<Error> fault =
        counters_ == CounterMode::off ? std::nullopt : scheduler.count(feedback);
    if (fault && counters_ == CounterMode::required)
      throw EnvironmentError(fmt::format("counters are required, but {}", fault->what()),
                             fault->remedy());
    if (fault) {
      const std::scoped_lock lock(mutex_);
      add_warning(run_.warnings, fmt::format("Achieved occupancy was not measured: {}. {}",
                                             fault->what(), fault->remedy()));
    }
  } catch (const std::exception&) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
  scheduler.worker().dismiss_all();
}

void Session::measure(const Feedback& feedback) {
  Feedback in_turn;
  in_turn.notice = [&](const std::string& text) {
    const std::scoped_lock lock(mutex_);
    feedback.notice(text);
  };
  in_turn.progress = [&](const std::string& sweep, std::string_view stage, std::size_t done,
                         std::size_t total) {
    const std::scoped_lock lock(mutex_);
    feedback.progress(sweep, stage, done, total);
  };

  for (Task& task : tasks_) waiting_.push_back(&task);
  {
    std::vector<std::jthread> others;
    for (std::size_t i = 1; i < schedulers_.size(); ++i)
      others.emplace_back([&, i] { work(schedulers_[i], in_turn); });
    work(schedulers_[0], in_turn);
  }
  if (failure_) std::rethrow_exception(failure_);
  const ScopeTimer timer(run_.phases_s["await_nvcc"]);
  for (Task& task : tasks_) {
    if (task.winner) warn_of_other_code(task.plan, *task.winner, task.measured, queue_);
  }
  run_.complete = true;
}

Run Session::take_run() {
  for (const GpuScheduler& scheduler : schedulers_) {
    for (const auto& [phase, seconds] : scheduler.phases_s) run_.phases_s[phase] += seconds;
  }
  for (Task& task : tasks_) {
    Measurements& measured = task.measured;
    if (measured.gpu_uuid.empty()) measured.gpu_uuid = schedulers_[0].gpu().uuid;
    if (!measured.why_not_measured) measured.why_not_measured = "the run was stopped first";
    if (!measured.why_no_counters) {
      measured.why_no_counters = counters_ == CounterMode::off
                                     ? "--counters off"
                                     : "the run was stopped before counters were read";
    }
    run_.sweeps.push_back(build_sweep(task.plan, measured));
  }

  // A shard has only some of a kernel's sizes, so these are left to the merge.
  for (std::string& warning : run_.shard ? std::vector<std::string>() : scaling_warnings(run_))
    run_.warnings.push_back(std::move(warning));
  return std::move(run_);
}

}  // namespace launchtune
