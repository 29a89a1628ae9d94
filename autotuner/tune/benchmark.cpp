#include "tune/benchmark.h"

#include <fmt/core.h>

#include <algorithm>

#include "results/analysis/levels.h"
#include "results/analysis/ranking.h"
#include "base/statistics.h"
#include "tune/suite.h"

namespace launchtune {
namespace {

constexpr std::size_t kFewestInVisit = 5;
constexpr std::size_t kMostInRequest = 256;
/// More would only swell the stored run: the noise that matters lies between the workers.
constexpr std::size_t kMostKept = 200;
/// A worker's first launches are slower.
constexpr double kVisitWarmUpUs = 2'000;

/// A visit takes more samples than it is asked for while its median's bounds are wider than this, within a budget.
constexpr double kWantedWidth = 0.01;
constexpr double kVisitBudgetUs = 200'000;

/// How many more samples a visit should take.
std::size_t shortfall(const std::vector<double>& samples) {
  const double middle = median(samples);
  const Interval bounds = median_interval(samples, 0);
  const auto affordable = static_cast<std::size_t>(kVisitBudgetUs / cost_of_sample(middle));
  if (bounds.high - bounds.low <= kWantedWidth * middle || samples.size() >= std::min(affordable, kMostKept)) return 0;
  return std::min(samples.size(), affordable - samples.size());
}

/// Evenly spaced ones.
std::vector<double> thinned(const std::vector<double>& samples) {
  std::vector<double> kept(std::min(samples.size(), kMostKept));
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = samples[i * samples.size() / kept.size()];
  return kept;
}

const Sweep* winner_for(const Run* winners, const Space& space) {
  return winners != nullptr ? find_sweep(*winners, space.kernel->name, space.problem) : nullptr;
}

}  // namespace

Benchmark::Benchmark(const Spec& spec, const Run* winners, WorkerPool& pool, BuildQueue& queue) : pool_(pool) {
  const DeviceInfo gpu = pool.info();
  pool.wake();
  run_ = begin_run(RunKind::bench, spec, gpu, queue);
  const ScopeTimer timer(run_.phases_s["prepare"]);
  std::vector<Space> spaces = enumerate_spaces(spec, gpu.limits);
  for (Space& space : spaces) {
    const Sweep* winner = winner_for(winners, space);
    narrow(space, winner != nullptr ? &winner->rows[winner->shipped->row].configuration : nullptr);
  }
  // Only a registration needs a worker this early. Otherwise the contexts are made while the kernels compile.
  const bool registered = std::ranges::any_of(spec.kernels, [](const auto& each) { return !!each.registration; });
  plans_ = plan_sweeps(std::move(spaces), gpu.limits, run_.environment.arch, queue,
                       registered ? &pool.turn(0).device() : nullptr);
  write_fills(plans_, fills_.path());
  for (SweepPlan& plan : plans_) {
    plan.sweep.gpu_uuid = gpu.uuid;
    plan.resolve_rest();
    mark_shipped(plan, winners);
  }
  visits_.resize(plans_.size());
  if (winners != nullptr && winners->environment.gpu != gpu.name)
    run_.warnings.push_back(fmt::format("The winners were tuned on another GPU model, {}.", winners->environment.gpu));
}

void Benchmark::mark_shipped(SweepPlan& plan, const Run* winners) {
  Sweep& sweep = plan.sweep;
  sweep.shipped = BenchResult{sweep.rows.size() - 1};
  Row& row = sweep.rows.back();
  row.same_as.reset();  // it is the one that is timed, even if the baseline has the same code and launch
  const Sweep* winner = winner_for(winners, plan.space());
  if (winners != nullptr && winner == nullptr)
    plan.warn("The stored run has no winner for it, so its baseline is timed.");
  if (winner == nullptr || !winner->shipped->carveout_percent || !row.residency) return;
  sweep.shipped->carveout_percent = winner->shipped->carveout_percent;
  const std::int64_t padded = winner->rows[winner->shipped->row].dynamic_shared_bytes;
  if (padded <= row.dynamic_shared_bytes) return;
  row.dynamic_shared_bytes = padded;
  row.residency->limiter = {"shared_memory"};
}

void Benchmark::set_up(std::size_t index, std::size_t worker) {
  SweepPlan& plan = plans_[index];
  const std::size_t row = plan.sweep.shipped->row;
  open_ = index;
  runner_.emplace(pool_.turn(worker), plan);
  runner_->establish_reference();
  if (row != plan.sweep.baseline) runner_->check(row, HUGE_VAL);
  for (double spent = 0; spent < kVisitWarmUpUs && !runner_->has_failed(row);)
    spent += cost_of_sample(runner_->time({row})[0].value_or(0));
}

std::vector<double> Benchmark::sample(std::size_t index, std::size_t count) {
  const std::size_t row = sweep(index).shipped->row;
  std::vector<double> samples;
  while (samples.size() < count && !runner_->has_failed(row)) {
    const std::vector<std::size_t> rows(std::min(count - samples.size(), kMostInRequest), row);
    for (const std::optional<double>& us : runner_->time(rows)) samples.push_back(us.value_or(0));
  }
  return runner_->has_failed(row) ? std::vector<double>() : samples;
}

std::size_t Benchmark::samples_for(std::size_t index, std::size_t count) const {
  return std::max({count, kFewestInVisit, plans_[index].space().kernel->measure.min_samples});
}

std::vector<double> Benchmark::visit(std::size_t index, std::size_t count, bool again) {
  SweepPlan& plan = plans_[index];
  Visits& visits = visits_[index];
  visits.count = samples_for(index, count);
  if (!again || visits.samples.empty()) visits.samples.emplace_back();
  const ScopeTimer timer(run_.phases_s["bench"]);
  for (bool ready = again && runner_ && open_ == index; shipped(index).status == Status::planned; ready = false) {
    try {
      if (!ready) set_up(index, (visits.samples.size() - 1) % pool_.size());
      std::vector<double> samples = sample(index, visits.count);
      std::vector<double> kept = visits.samples.back();
      for (std::vector<double> more = samples; !more.empty(); more = sample(index, shortfall(kept)))
        kept.insert(kept.end(), more.begin(), more.end());
      visits.watch.add(pool_.without_siblings(runner_->telemetry()));
      if (shipped(index).status != Status::planned) break;
      visits.samples.back() = thinned(kept);
      return samples;
    } catch (const NoReference& missing) {
      plan.conclude(missing.what());
    } catch (const EnvironmentError&) {
      if (!pool_.go_alone()) throw;  // the others may have held the memory that it lacked
    }
  }
  return {};
}

void Benchmark::finish() {
  for (std::size_t index = 0; index < size(); ++index) {
    const Visits& visits = visits_[index];
    while (!visits.samples.empty() && visits.samples.size() < pool_.size()) visit(index, visits.count, false);
  }
  run_.complete = true;
}

void Benchmark::publish(std::size_t index) {
  SweepPlan& plan = plans_[index];
  Sweep& sweep = plan.sweep;
  const Visits& visits = visits_[index];
  std::vector<double> all;
  for (std::size_t worker = 0; worker < pool_.size(); ++worker) {
    std::vector<double> own;
    for (std::size_t visit = worker; visit < visits.samples.size(); visit += pool_.size())
      own.insert(own.end(), visits.samples[visit].begin(), visits.samples[visit].end());
    all.insert(all.end(), own.begin(), own.end());
    if (!own.empty()) sweep.shipped->worker_us.push_back(median(own));
  }
  Row& row = sweep.rows[sweep.shipped->row];
  if (row.status == Status::planned && sweep.shipped->worker_us.size() >= kFewestWorkers) {
    row.status = Status::ok;
    row.time = timing_across(sweep.shipped->worker_us, std::move(all));
    row.why_no_achieved_occupancy = "a bench reads no counters";
    visits.watch.publish(plan);
  }
  plan.conclude("the bench was stopped first");
  if (Row& baseline = sweep.rows[sweep.baseline]; row.time && baseline.status == Status::not_measured)
    baseline.reason = "it is not shipped, and only gives the reference output";
  sweep.verdict.reset();  // one configuration has no knee
}

Run Benchmark::take_run() {
  runner_.reset();
  {
    const ScopeTimer timer(run_.phases_s["stop_worker"]);
    pool_.stop();
  }
  for (std::size_t index = 0; index < size(); ++index) {
    if (run_.complete && visits_[index].samples.empty()) continue;
    publish(index);
    run_.sweeps.push_back(std::move(plans_[index].sweep));
  }
  return std::move(run_);
}

}  // namespace launchtune
