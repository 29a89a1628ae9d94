#include "measure/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/statistics.h"

namespace launchtune {
namespace {

constexpr double kWarmUpUs = 10'000;
constexpr std::size_t kMostWarmUpSamples = 48;
constexpr double kShortestBatchUs = 40'000;
constexpr std::size_t kMostInBatch = 256;
constexpr double kTimerNoiseUs = 0.5;
constexpr double kMostNoise = 0.2;

/// A GPU under load can slow by a percent or two for a few rounds, which the control does not see
/// but the trials together do.
void mark_slow_rounds(const std::vector<Trial*>& trials) {
  std::vector<std::vector<double>> series;
  series.reserve(trials.size());
  for (const Trial* trial : trials) series.push_back(trial->all_times());

  const std::vector<bool> slow = slow_rounds(series);
  for (Trial* trial : trials) {
    for (std::size_t round = 0; round < slow.size(); ++round)
      trial->samples[round].in_slow_round = slow[round];
  }
}

/// Moves each trial up behind the first that has its code.
void gather_by_code(std::vector<Trial*>& trials, const SweepPlan& plan) {
  std::map<const Variant*, std::size_t> places;
  for (const Trial* trial : trials) places.try_emplace(&plan.variant_of(trial->row), places.size());
  std::ranges::stable_sort(
      trials, {}, [&](const Trial* trial) { return places.at(&plan.variant_of(trial->row)); });
}

}  // namespace

std::vector<double> Trial::all_times() const {
  std::vector<double> times;
  times.reserve(samples.size());
  for (const Sample& sample : samples) times.push_back(sample.us);
  return times;
}

double Engine::cost_of_round(const std::vector<Trial*>& trials) const {
  double cost = 0;
  for (const Trial* trial : trials) cost += runner_.cost_of_sample(trial->rough_us);
  return cost;
}

std::size_t Engine::spread_over_placements(const std::vector<Trial*>& trials, double budget_us) {
  const auto affordable = static_cast<std::size_t>(std::clamp<double>(
      budget_us / cost_of_round(trials), kFewestForOwnInterval, kMostPlacements));
  std::size_t count = 1;
  try {
    if (may_move_) count = runner_.placements(affordable);
  } catch (const DeviceLost& lost) {
    stop_moving(lost);
  }
  for (Trial* trial : trials) trial->placements = count;
  return count;
}

/// A kernel may rely on its buffers' addresses in a way that cannot be seen, so no row is to blame.
void Engine::stop_moving(const DeviceLost& lost) {
  may_move_ = false;
  runner_.measured().warn(fmt::format(
      "The buffers could not be moved ({}), so the times describe one placement of them.",
      lost.what()));
}

std::vector<Trial*> Engine::measure(std::vector<Trial*> trials, const Policy& policy) {
  const auto has_failed = [&](const Trial* trial) { return runner_.has_failed(trial->row); };
  for (;;) {
    review();
    std::erase_if(trials, has_failed);
    Rounds rounds = policy(trials);
    if (rounds.trials.empty() || rounds.count == 0) return trials;

    take(rounds);
    std::erase_if(rounds.trials, has_failed);
    // A slow placement is no slow round.
    const auto stays = [](const Trial* trial) { return trial->placements == 1; };
    if (rounds.are_shared && std::ranges::all_of(rounds.trials, stays))
      mark_slow_rounds(rounds.trials);
  }
}

/// Moving the buffers takes time, so the rounds in one placement follow each other.
std::vector<Engine::Turn> Engine::order_turns(Rounds rounds) {
  std::vector<Turn> turns;
  for (std::size_t round = 0; round < rounds.count; ++round) {
    std::ranges::shuffle(rounds.trials, random_);
    if (std::ranges::all_of(rounds.trials, &Trial::may_share_warm_up))
      gather_by_code(rounds.trials, runner_.plan());
    for (Trial* trial : rounds.trials)
      turns.push_back({trial, (trial->samples.size() + round) % trial->placements});
  }
  std::ranges::stable_sort(turns, {}, &Turn::placement);
  return turns;
}

void Engine::take(Rounds rounds) {
  std::vector<Turn> turns = order_turns(std::move(rounds));
  for (std::span<Turn> left = turns; !left.empty();) {
    std::size_t size = 0;
    for (double cost_us = 0;
         size < std::min(left.size(), kMostInBatch) && cost_us < batch_budget_us(); ++size) {
      const Trial& trial = *left[size].trial;
      cost_us +=
          runner_.cost_of_sample(trial.samples.empty() ? trial.rough_us : trial.samples.back().us);
    }

    const std::vector<std::optional<double>> samples = time_batch(left.first(size));
    for (std::size_t i = 0; i < size; ++i) {
      if (samples[i]) add_sample(left[i], *samples[i]);
    }
    end_batch();
    left = left.subspan(size);
  }
}

/// A sample for each turn, or nothing for one whose row has failed.
std::vector<std::optional<double>> Engine::time_batch(std::span<Turn> batch) {
  const bool all_sound = std::ranges::none_of(
      batch, [&](const Turn& turn) { return runner_.has_failed(turn.trial->row); });
  if (all_sound && batch.size() > 1) {
    if (const auto together = time_together(batch)) return {together->begin(), together->end()};
  }

  std::vector<std::optional<double>> samples;
  samples.reserve(batch.size());
  for (Turn& turn : batch) samples.push_back(time_alone(turn));
  return samples;
}

std::optional<double> Engine::time_once(Trial trial) {
  Turn turn{&trial};
  return time_alone(turn);
}

std::optional<double> Engine::time_alone(Turn& turn) {
  while (!runner_.has_failed(turn.trial->row)) {
    if (const auto alone = time_together({&turn, 1})) return alone->at(0);
  }
  return std::nullopt;
}

/// Returns nothing if the device was lost, after failing the row that is known to have caused it.
std::optional<std::vector<double>> Engine::time_together(std::span<Turn> batch) {
  runner_.make_ready();
  std::vector<Launch> launches;
  launches.reserve(batch.size());
  for (Turn& turn : batch) {
    if (!may_move_) turn.placement = 0;
    const Trial& trial = *turn.trial;
    launches.push_back(trial.launch ? *trial.launch : runner_.plan().launch_of(trial.row));
    launches.back().placement = turn.placement;
    launches.back().may_share_warm_up = trial.may_share_warm_up;
    launches.back().is_paced = trial.is_paced;
    launches.back().cache = trial.cache;
  }

  try {
    return runner_.time(launches);
  } catch (const DeviceLost& lost) {
    const Turn& culprit = batch[std::min(lost.culprit.value_or(0), batch.size() - 1)];
    if (culprit.placement != 0) {
      stop_moving(lost);
    } else if (culprit.trial->launch) {
      throw;
    } else if (lost.culprit || batch.size() == 1) {
      runner_.fail(culprit.trial->row, lost);
    } else {
      runner_.measured().warn(fmt::format(
          "The worker was lost in a batch, whose rows were then timed one at a time: {}.",
          lost.what()));
    }
    return std::nullopt;
  }
}

void Engine::add_sample(const Turn& turn, double us) {
  Trial& trial = *turn.trial;
  trial.samples.push_back({.us = us,
                           .batch = std::max<std::size_t>(readings_.size(), 1) - 1,
                           .placement = turn.placement});
  if (trial.is_journaled) runner_.journal().add_sample(trial.row, us);
  spent_in_batch_us_ += runner_.cost_of_sample(us);
}

void Engine::record(Trial& trial, double us) {
  add_sample({&trial}, us);
  if (spent_in_batch_us_ >= batch_budget_us()) end_batch();
}

/// The control takes at most a twentieth of the time.
double Engine::batch_budget_us() const {
  return std::max(kShortestBatchUs, 20 * runner_.cost_of_sample(usual_us_));
}

void Engine::end_batch() {
  const bool has_samples = spent_in_batch_us_ > 0;
  spent_in_batch_us_ = 0;
  if (!control_ || !has_samples) return;

  std::optional<double> us = time_once(*control_);
  if (!us) return runner_.journal().end_batch(std::nullopt);

  // One slow sample is an outlier. A disturbance lasts.
  if (*us > usual_us_ && is_far_from_usual(*us))
    us = std::min(*us, time_once(*control_).value_or(*us));
  add_reading(*us);
}

void Engine::add_reading(double us) {
  readings_.push_back(us);
  conditions_.add(runner_.telemetry());
  runner_.journal().end_batch(us);
}

std::vector<double> Engine::warm_up(std::size_t row, std::size_t fewest, double gpu_us) {
  std::vector<double> times;
  for (double spent_us = 0;
       times.size() < fewest || (spent_us < gpu_us && times.size() < kMostWarmUpSamples);) {
    const std::optional<double> us = time_once({row});
    if (!us) break;
    times.push_back(*us);
    spent_us += runner_.cost_of_sample(*us);
  }
  return times;
}

bool Engine::start_control(std::size_t row, const std::string& card, const ResumeState& past) {
  control_ = {row};
  calibration_ = warm_up(row, 3, kWarmUpUs);

  const bool sound = !runner_.has_failed(row);
  const bool continues =
      sound && past.card == card && past.control == row && continue_from(past.readings);
  runner_.journal().start(card, row, continues);
  if (!sound) return false;
  usual_us_ = median(calibration_);
  add_reading(calibration_.back());
  return continues;
}

bool Engine::continue_from(const std::vector<double>& readings) {
  if (readings.empty()) return false;
  readings_ = readings;
  review();
  if (is_far_from_usual(median(calibration_))) readings_.clear();
  return !readings_.empty();
}

void Engine::review() {
  if (readings_.empty()) return;
  // Disturbances slow a GPU down, so the lower quartile stays true until they fill three quarters
  // of the sweep.
  usual_us_ = quantile(readings_, 0.25);

  // A long launch has only a few samples of calibration. A disturbance lasts, so it adds little to
  // the typical jump.
  std::vector<double> jumps;
  for (const std::vector<double>* series : {&calibration_, &readings_}) {
    for (std::size_t i = 1; i < series->size(); ++i)
      jumps.push_back(std::abs((*series)[i] - (*series)[i - 1]));
  }
  noise_ = std::min(5 * median(jumps) / usual_us_, kMostNoise);
}

bool Engine::is_far_from_usual(double us) const {
  return std::abs(us - usual_us_) > usual_us_ * (kUnseenDrift + noise_) + kTimerNoiseUs;
}

bool Engine::is_unusual(std::size_t reading) const {
  return reading < readings_.size() && is_far_from_usual(readings_[reading]);
}

bool Engine::is_clean(const Sample& sample) const {
  return !sample.in_slow_round && !is_unusual(sample.batch) && !is_unusual(sample.batch + 1);
}

std::vector<double> Engine::clean_times(const Trial& trial) const {
  std::vector<double> times;
  for (const Sample& sample : trial.samples) {
    if (is_clean(sample)) times.push_back(sample.us);
  }
  return times;
}

std::vector<double> Engine::times_of(const Trial& trial, std::size_t fewest) const {
  std::vector<double> times = clean_times(trial);
  return times.size() >= fewest ? times : trial.all_times();
}

Timing Engine::timing_of(const Trial& trial, std::size_t fewest, double spread) const {
  Timing time{.samples = times_of(trial, fewest)};
  std::map<std::size_t, std::vector<double>> by_placement;
  for (const Sample& sample : trial.samples) {
    if (time.samples.size() == trial.samples.size() || is_clean(sample))
      by_placement[sample.placement].push_back(sample.us);
  }
  std::vector<double> values = time.samples;
  if (by_placement.size() > 1) {
    values.clear();
    for (const auto& each : by_placement) values.push_back(median(each.second));
  }

  time.median = median(values);
  const Interval bounds = median_interval(std::move(values), spread);
  const double resolved = std::min(runner_.resolution_us(time.median), time.median / 2);
  time.low = std::min(bounds.low, time.median - resolved);
  time.high = std::max(bounds.high, time.median + resolved);
  return time;
}

bool Engine::was_steady() const {
  // A kernel that thrashes its cache varies by 11% on an idle GPU.
  constexpr double kWidestRange = 1.15;
  std::vector<double> times = calibration_;
  times.insert(times.end(), readings_.begin(), readings_.end());
  return times.empty() ||
         quantile(times, 0.9) <= quantile(times, 0.1) * kWidestRange + kTimerNoiseUs;
}

bool Engine::was_mostly_slow() const {
  const auto is_fast = [&](std::size_t i) { return is_unusual(i) && readings_[i] < usual_us_; };
  for (std::size_t i = 1; i < readings_.size(); ++i) {
    if (is_fast(i - 1) && is_fast(i)) return true;
  }
  return false;
}

}  // namespace launchtune
