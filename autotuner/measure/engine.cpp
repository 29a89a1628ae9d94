#include "measure/engine.h"

#include <algorithm>

#include "base/statistics.h"

namespace launchtune {
namespace {

constexpr double kWarmUpUs = 10'000;
constexpr std::size_t kMostWarmUpSamples = 48;
constexpr double kShortestBatchUs = 40'000;
constexpr std::size_t kMostInBatch = 256;
constexpr double kTimerNoiseUs = 0.5;
constexpr double kMostNoise = 0.2;

}  // namespace

bool Engine::start(std::size_t control_row, const std::string& card, const ResumeState& past) {
  control_ = control_row;
  std::vector<double>& times = calibration_;
  for (double spent = 0; times.size() < 3 || (spent < kWarmUpUs && times.size() < kMostWarmUpSamples);) {
    const std::optional<double> us = runner_.time({control_row})[0];
    if (!us) break;
    times.push_back(*us);
    spent += cost_of_sample(*us);
  }

  const bool sound = !runner_.has_failed(control_row);
  const bool continues = sound && past.card == card && past.control == control_row && continue_from(past.readings);
  journal_.start(card, control_row, continues);
  if (!sound) return false;
  usual_us_ = median(times);
  add_reading(times.back());
  return continues;
}

bool Engine::continue_from(const std::vector<double>& readings) {
  if (readings.empty()) return false;
  readings_ = readings;
  review();
  if (is_far_from_usual(median(calibration_))) readings_.clear();
  return !readings_.empty();
}

/// The control takes at most a twentieth of the time.
double Engine::batch_budget_us() const { return std::max(kShortestBatchUs, 20 * cost_of_sample(usual_us_)); }

void Engine::take(const std::vector<Trial*>& sequence) {
  for (std::size_t next = 0; next < sequence.size();) {
    std::vector<std::size_t> rows;
    for (double cost = 0;
         next + rows.size() < sequence.size() && cost < batch_budget_us() && rows.size() < kMostInBatch;) {
      const Trial& trial = *sequence[next + rows.size()];
      rows.push_back(trial.row);
      cost += cost_of_sample(trial.samples.empty() ? trial.rough_us : trial.samples.back().us);
    }
    for (const std::optional<double>& us : runner_.time(rows)) {
      if (us) record(*sequence[next], *us, 0);
      ++next;
    }
    end_batch();
  }
}

void Engine::record(Trial& trial, double us, double gpu_us) {
  trial.samples.push_back({us, std::max<std::size_t>(readings_.size(), 1) - 1});
  if (!trial.in_final) journal_.add_sample(trial.row, us);
  spent_in_batch_us_ += gpu_us;
  if (spent_in_batch_us_ >= batch_budget_us()) end_batch();
}

void Engine::end_batch() {
  spent_in_batch_us_ = 0;
  if (!control_) return;
  std::optional<double> us = runner_.time({*control_})[0];
  if (!us) return journal_.end_batch(std::nullopt);
  // One slow sample is an outlier. A disturbance lasts.
  if (*us > usual_us_ * (1 + kUnseenDrift)) us = std::min(*us, runner_.time({*control_})[0].value_or(*us));
  add_reading(*us);
}

void Engine::add_reading(double us) {
  readings_.push_back(us);
  watch_.add(runner_.telemetry());
  journal_.end_batch(us);
}

void Engine::review() {
  if (readings_.empty()) return;
  // Disturbances slow a GPU down, so the lower quartile stays true until they fill three quarters of the sweep.
  usual_us_ = quantile(readings_, 0.25);
  // A long launch has only a few samples of calibration. A disturbance lasts, so it adds little to the typical jump.
  std::vector<double> jumps;
  for (const std::vector<double>* series : {&calibration_, &readings_}) {
    for (std::size_t i = 1; i < series->size(); ++i) jumps.push_back(std::abs((*series)[i] - (*series)[i - 1]));
  }
  noise_ = std::min(5 * median(jumps) / usual_us_, kMostNoise);
}

bool Engine::is_far_from_usual(double us) const {
  return std::abs(us - usual_us_) > usual_us_ * (kUnseenDrift + noise_) + kTimerNoiseUs;
}

bool Engine::is_unusual(std::size_t reading) const {
  return reading < readings_.size() && is_far_from_usual(readings_[reading]);
}

std::vector<double> Engine::clean(const Trial& trial) const {
  std::vector<double> times;
  for (const Sample& sample : trial.samples) {
    if (!sample.in_slow_round && !is_unusual(sample.batch) && !is_unusual(sample.batch + 1)) times.push_back(sample.us);
  }
  return times;
}

bool Engine::was_mostly_slow() const {
  const auto is_fast = [&](std::size_t i) { return is_unusual(i) && readings_[i] < usual_us_; };
  for (std::size_t i = 1; i < readings_.size(); ++i) {
    if (is_fast(i - 1) && is_fast(i)) return true;
  }
  return false;
}

}  // namespace launchtune
