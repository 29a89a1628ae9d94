#include "tune/benchmark.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.h"
#include "results/analysis/levels.h"
#include "tune/suite.h"

namespace launchtune {
namespace {

constexpr std::size_t kFewestInVisit = 5;
/// More would only swell the stored run: the noise that matters lies between the workers.
constexpr std::size_t kMostKept = 200;
/// A worker's first launches are slower.
constexpr double kVisitWarmUpUs = 2'000;

/// A visit takes more samples than it is asked for while its median's bounds are wider than this,
/// within a budget.
constexpr double kWantedWidth = 0.01;
constexpr double kVisitBudgetUs = 200'000;

bool is_vague(const std::vector<double>& samples) {
  const Interval bounds = median_interval(samples, 0);
  return bounds.high - bounds.low > kWantedWidth * median(samples);
}

/// Whether the workers agree on what the gate will judge: the ratios, or else the times.
bool workers_agree(const Measurements& measured) {
  const auto paired = std::ranges::find_if(
      measured.pairings, [](const Pairing& each) { return !each.worker_ratios.empty(); });
  return margin_of_error(paired != measured.pairings.end()
                             ? shift_across(paired->worker_ratios)
                             : level_across(measured.worker_us)) <= kUnseenDrift;
}

/// So many of the samples. If there are fewer, each is repeated.
std::vector<double> evenly_spaced(const std::vector<double>& samples, std::size_t count) {
  std::vector<double> kept(count);
  for (std::size_t i = 0; i < count; ++i) kept[i] = samples[i * samples.size() / count];
  return kept;
}

const Sweep* winner_for(const Run* winners, const Space& space) {
  return winners != nullptr ? find_sweep(*winners, space.kernel->name, space.problem) : nullptr;
}

}  // namespace

Benchmark::Benchmark(const Spec& spec, const Run* winners, WorkerPool& pool, BuildQueue& queue,
                     const std::vector<BaseRun>& bases)
    : pool_(pool) {
  const DeviceInfo gpu = pool.info();
  pool.wake();
  run_ = begin_run(RunKind::bench, spec, gpu, queue);
  const ScopeTimer timer(run_.phases_s["prepare"]);
  std::vector<Space> spaces = enumerate_spaces(spec, gpu.limits);
  for (Space& space : spaces) {
    const Sweep* winner = winner_for(winners, space);
    narrow(space, winner != nullptr ? &winner->rows[winner->shipped->row].configuration : nullptr);
    if (winner == nullptr) continue;
    const std::optional<Resources>& tuned = winner->rows[winner->shipped->row].resources;
    space.needs_nvcc = tuned && tuned->compiler == "nvcc";
  }
  // Only a registration needs a worker this early. Otherwise the contexts are made while the
  // kernels compile.
  const bool registered =
      std::ranges::any_of(spec.kernels, [](const auto& each) { return !!each.registration; });
  plans_ = plan_sweeps(std::move(spaces), gpu.limits, run_.environment.arch, queue,
                       registered ? &pool.turn(0).device() : nullptr);
  write_fills(plans_, fills_.path());
  visits_.resize(plans_.size());
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    SweepPlan& plan = plans_[i];
    plan.resolve_rest();
    visits_[i].measured.gpu_uuid = gpu.uuid;
    if (const Sweep* winner = winner_for(winners, plan.space())) {
      plan.ship_last_row(winner->shipped->carveout_percent,
                         winner->rows[winner->shipped->row].dynamic_shared_bytes);
    } else {
      plan.ship_last_row(std::nullopt, 0);
      if (winners != nullptr)
        visits_[i].measured.warn("The stored run has no winner for it, so its baseline is timed.");
    }

    if (!can_time(i)) continue;
    const StoredCode& own = codes_.emplace_back(code_of(plan, shipped(i), run_.environment.arch));
    visits_[i].measured.code = name_of(own);
    visits_[i].rivals = Rivals(bases, plan, own);
  }
  if (winners != nullptr && winners->environment.gpu != gpu.name)
    run_.warnings.push_back(
        fmt::format("The winners were tuned on another GPU model, {}.", winners->environment.gpu));
}

bool Benchmark::can_time(std::size_t index) const {
  const Measurements& measured = visits_[index].measured;
  return !measured.why_not_measured &&
         plans_[index].rows()[shipped(index)].status == Status::planned &&
         measured.result(plans_[index], shipped(index)).status == Status::planned;
}

void Benchmark::set_up(std::size_t index, std::size_t worker) {
  const SweepPlan& plan = plans_[index];
  open_ = index;
  runner_.emplace(pool_.turn(worker), plan, visits_[index].measured);
  // It has no control: the one row that a bench times cannot be its own.
  engine_.emplace(*runner_, random_);

  runner_->establish_reference();
  if (shipped(index) != plan.baseline()) runner_->check(shipped(index));
  const std::vector<double> first = engine_->warm_up(shipped(index), 1, kVisitWarmUpUs);
  if (first.empty()) return;
  rough_us_ = median(first);
  visits_[index].rivals.set_up(*runner_, *engine_);
}

/// Adds samples to the sweep's last visit, and returns as many as were asked for, or none if the
/// row fails.
std::vector<double> Benchmark::sample(std::size_t index, std::size_t worker) {
  if (!can_time(index)) return {};
  Visits& visits = visits_[index];
  Trial trial{shipped(index), rough_us_};
  std::vector<Trial*> trials = visits.rivals.begin_rounds(rough_us_);
  trials.push_back(&trial);
  const std::size_t placements = engine_->spread_over_placements(trials, kVisitBudgetUs);

  // Under a coarse timer, one sample has many of the launches that were asked for.
  const std::size_t first_rounds = std::max(
      samples_for(index, visits.count / runner_->launches_per_sample(rough_us_)), placements);
  const auto most_rounds = static_cast<std::size_t>(
      std::min<double>(kVisitBudgetUs / engine_->cost_of_round(trials), kMostKept));
  const auto with_earlier = [&] {
    std::vector<double> all = visits.samples.back();
    for (const Sample& each : trial.samples) all.push_back(each.us);
    return all;
  };
  engine_->measure(trials, [&](const std::vector<Trial*>& sound) {
    if (trial.samples.empty() || sound.empty()) return Rounds{sound, first_rounds};
    const std::vector<double> all = with_earlier();
    const bool wants_more =
        visits.rivals.any() ? visits.rivals.want_more(trial, worker) : is_vague(all);
    if (!wants_more || all.size() >= most_rounds) return Rounds();
    return Rounds{sound, std::min(all.size(), most_rounds - all.size())};
  });
  visits.conditions.add(pool_.without_siblings(runner_->telemetry()));
  if (!can_time(index)) return {};

  runner_->publish_sampling(rough_us_, placements);
  visits.rivals.end_rounds(trial, worker);
  const std::vector<double> all = with_earlier();
  visits.samples.back() = evenly_spaced(all, std::min(all.size(), kMostKept));
  return evenly_spaced(trial.all_times(), visits.count);
}

std::size_t Benchmark::samples_for(std::size_t index, std::size_t count) const {
  return std::max({count, kFewestInVisit, plans_[index].kernel().measure.min_samples});
}

std::vector<double> Benchmark::visit(std::size_t index, std::size_t count, bool again) {
  Visits& visits = visits_[index];
  visits.count = samples_for(index, count);
  if (!again || visits.samples.empty()) visits.samples.emplace_back();
  const ScopeTimer timer(run_.phases_s["bench"]);
  for (bool ready = again && runner_ && open_ == index; can_time(index); ready = false) {
    try {
      const std::size_t worker = (visits.samples.size() - 1) % pool_.size();
      if (!ready) set_up(index, worker);
      return sample(index, worker);
    } catch (const DeviceLost& lost) {
      if (!visits.rivals.give_up(lost)) throw;
    } catch (const NoReference& missing) {
      visits.measured.why_not_measured = missing.what();
    } catch (const EnvironmentError&) {
      if (!pool_.go_alone()) throw;  // the others may have held the memory that it lacked
    }
  }
  return {};
}

void Benchmark::finish() {
  for (std::size_t index = 0; index < size(); ++index) {
    const Visits& visits = visits_[index];
    while (!visits.samples.empty() && visits.samples.size() < pool_.size())
      visit(index, visits.count, false);
  }
  run_.complete = true;
}

void Benchmark::publish(std::size_t index) {
  const SweepPlan& plan = plans_[index];
  Visits& visits = visits_[index];
  Measurements& measured = visits.measured;
  std::vector<double> all;
  for (std::size_t worker = 0; worker < pool_.size(); ++worker) {
    std::vector<double> own;
    for (std::size_t visit = worker; visit < visits.samples.size(); visit += pool_.size())
      own.insert(own.end(), visits.samples[visit].begin(), visits.samples[visit].end());
    all.insert(all.end(), own.begin(), own.end());
    if (!own.empty()) measured.worker_us.push_back(median(own));
  }
  if (can_time(index) && measured.worker_us.size() >= kFewestWorkers) {
    RowResult& result = measured.edit_result(plan, shipped(index));
    result.status = Status::ok;
    result.time = timing_across(measured.worker_us, std::move(all));
    measured.pairings = visits.rivals.pairings();
    visits.conditions.publish(measured, workers_agree(measured));
    measured.why_not_measured = "it is not shipped, and only gives the reference output";
  }
  if (!measured.why_not_measured) measured.why_not_measured = "the bench was stopped first";
  measured.why_no_counters = "a bench reads no counters";
}

Run Benchmark::take_run() {
  engine_.reset();
  runner_.reset();
  {
    const ScopeTimer timer(run_.phases_s["stop_worker"]);
    pool_.stop();
  }
  for (std::size_t index = 0; index < size(); ++index) {
    if (run_.complete && visits_[index].samples.empty()) continue;
    publish(index);
    run_.sweeps.push_back(sweep(index));
  }
  return std::move(run_);
}

}  // namespace launchtune
