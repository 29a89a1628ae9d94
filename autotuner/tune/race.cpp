#include "tune/race.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/analysis/clearance.h"
#include "results/analysis/ranking.h"
#include "base/text.h"

namespace launchtune {
namespace {

/// How often a tainted sample is taken again.
constexpr std::size_t kRetakes = 3;
constexpr std::size_t kMostFinals = 3;
constexpr std::size_t kMostFinalRounds = 800;
/// GPU time for settling the top tie, after the final's first rounds.
constexpr double kLeastTieBudgetUs = 80'000;
constexpr double kTieBudgetInSamples = 50;
/// How often that budget is granted again, while noise alone keeps a far slower row in the tie.
constexpr int kTieExtensions = 2;

std::vector<double> all_times(const Trial& trial) {
  std::vector<double> times;
  times.reserve(trial.samples.size());
  for (const Sample& sample : trial.samples) times.push_back(sample.us);
  return times;
}

double cost_of_round(const std::vector<Trial*>& trials) {
  double cost = 0;
  for (const Trial* trial : trials) cost += cost_of_sample(trial->rough_us);
  return cost;
}

}  // namespace

void Race::use_as_control(std::size_t row) {
  ResumeState& past = task_.past;
  if (engine_.start(row, card_, past) || past.timed.empty()) return;
  plan_.warn(fmt::format("This sweep was timed again from its start when the run was resumed, because {}.",
                         past.card == card_ ? "the GPU's speed had changed" : "the card or its driver was another"));
  past.timed.clear();
}

/// Takes a row's failure or its samples from the past, if that has them.
bool Race::recall(std::size_t row) {
  ResumeState& past = task_.past;
  // The baseline has just been checked, and what became of it stands.
  if (const auto failure = past.failures.extract(row); failure && row != plan_.measured_row(plan_.sweep.baseline)) {
    task_.journal.check_code(plan_.sweep, row, failure.mapped().code_hash);
    runner_.fail(row, failure.mapped().status, failure.mapped().reason, failure.mapped().rejection);
    return true;
  }
  auto timed = past.timed.extract(row);
  if (!timed || !has_control() || runner_.has_failed(row)) return false;
  const FirstSample& first = timed.mapped().first;
  task_.journal.check_code(plan_.sweep, row, first.code_hash);
  runner_.pass(row, first.blocks_per_sm);
  entrants_.push_back({{row, first.rough_us}, plan_.sweep.rows[row].residency->occupancy});
  entrants_.back().trial.samples = std::move(timed.mapped().samples);
  return true;
}

void Race::first_look(std::size_t row) {
  const std::optional<Outcome> outcome = runner_.has_failed(row) ? std::nullopt : runner_.check(row, kLongLaunchUs);
  if (!outcome) return;
  const bool sampled = outcome->sample_us > 0 && engine_.has_control();
  if (!engine_.has_control()) use_as_control(row);
  const std::optional<double> us = sampled ? outcome->sample_us : runner_.time({row})[0];
  if (!us) return;
  entrants_.push_back({{row, outcome->first_launch_us}, plan_.sweep.rows[row].residency->occupancy});
  task_.journal.add_first_sample(
      {row, plan_.sweep.rows[row].resources->code_hash, outcome->first_launch_us, outcome->blocks_per_sm});
  engine_.record(entrants_.back().trial, *us, cost_of_sample(*us));
}

std::optional<double> Race::look_at(std::size_t row) {
  if (!recall(row)) first_look(row);
  if (runner_.has_failed(row) || entrants_.back().trial.samples.empty()) return std::nullopt;
  return entrants_.back().trial.samples[0].us;
}

void Race::screen(std::vector<std::size_t> rows, const std::function<void()>& after_each) {
  std::ranges::shuffle(rows, random_);
  if (!has_control())
    std::stable_partition(rows.begin(), rows.end(), [&](std::size_t row) { return row == task_.past.control; });
  for (const std::size_t row : rows) {
    look_at(row);
    after_each();
  }
  if (!rows.empty()) engine_.end_batch();
}

/// The clean times, or all of them if too few are clean.
std::vector<double> Race::times_of(const Trial& trial, std::size_t fewest_clean) const {
  std::vector<double> times = engine_.clean(trial);
  return times.size() >= fewest_clean ? times : all_times(trial);
}

std::vector<double> Race::times_of(const Entrant& entrant) const {
  const std::size_t least = plan_.space().kernel->measure.min_samples;
  return times_of(entrant.trial, entrant.finalist ? std::max(kFewestForOwnInterval, least) : least);
}

std::vector<RowEstimate> Race::review(Among among) {
  engine_.review();
  sound_.clear();
  SpreadPool pool = retired_samples_;
  for (Entrant& entrant : entrants_) {
    if (runner_.has_failed(entrant.trial.row)) continue;
    if (among == Among::all || may_recommend(plan_.sweep, entrant.trial.row)) sound_.push_back(&entrant);
    pool.add(engine_.clean(entrant.trial));
  }
  pool.add(engine_.calibration());
  spread_ = pool.spread();

  std::vector<RowEstimate> estimates;
  estimates.reserve(sound_.size());
  for (const Entrant* entrant : sound_) {
    const Trial& trial = entrant->trial;
    RowEstimate estimate = estimate_row(times_of(*entrant), spread_);
    // A tainted sample does not count until the row has had its retakes.
    estimate.samples = std::max(engine_.clean(trial).size() + kRetakes, trial.samples.size()) - kRetakes;
    estimate.rough = trial.rough_us;
    estimate.occupancy = entrant->occupancy;
    estimates.push_back(estimate);
  }
  return estimates;
}

void Race::take_rounds(std::vector<Trial*> trials, std::size_t rounds) {
  std::vector<Trial*> sequence;
  for (std::size_t round = 0; round < rounds; ++round) {
    std::ranges::shuffle(trials, random_);
    sequence.insert(sequence.end(), trials.begin(), trials.end());
  }
  engine_.take(sequence);
}

void Race::run_rounds() {
  for (;;) {
    const std::vector<RowEstimate> estimates = review(Among::contenders);
    std::vector<Trial*> trials;
    for (const std::size_t place : still_racing(estimates, spread_, plan_.space().kernel->measure.min_samples)) {
      trials.push_back(&sound_[place]->trial);
    }
    if (trials.empty()) return;
    take_rounds(trials, 1);
  }
}

/// Takes more rounds of traces that have shared all their rounds, and drops those that fail. A GPU under load can
/// slow by a percent or two for a few rounds, which the control does not see but the rows together do.
void Race::take_final_rounds(std::vector<Trial*>& trials, std::size_t rounds) {
  take_rounds(trials, rounds);
  engine_.review();
  std::erase_if(trials, [&](const Trial* trial) { return runner_.has_failed(trial->row); });
  std::vector<std::vector<double>> series;
  series.reserve(trials.size());
  for (const Trial* trial : trials) series.push_back(all_times(*trial));
  const std::vector<bool> slow = slow_rounds(series);
  for (Trial* trial : trials) {
    for (std::size_t round = 0; round < slow.size(); ++round) trial->samples[round].in_slow_round = slow[round];
  }
}

/// Until every trace has this many clean samples, or the retakes are spent.
void Race::top_up(std::vector<Trial*>& trials, std::size_t wanted) {
  for (std::size_t attempt = 0; attempt <= kRetakes; ++attempt) {
    std::size_t fewest = wanted;
    for (const Trial* trial : trials) fewest = std::min(fewest, engine_.clean(*trial).size());
    if (fewest == wanted) return;
    take_final_rounds(trials, wanted - fewest);
  }
}

/// Takes the first rounds of a final, and then more of the rows near the top while their tie is open.
void Race::settle_tie(std::vector<Trial*> open) {
  // Nine samples are the fewest whose interval shrugs off one outlier.
  std::size_t rounds = std::max(9 * cost_of_round(open) < kLeastTieBudgetUs / 2 ? 9 : kFewestForOwnInterval,
                                plan_.space().kernel->measure.min_samples);
  const double grant = std::max(
      kLeastTieBudgetUs, kTieBudgetInSamples * cost_of_sample(std::ranges::min(open, {}, &Trial::rough_us)->rough_us));
  double budget = grant;
  int extensions = 0;
  for (const std::size_t fewest = rounds;;) {
    top_up(open, fewest);
    std::vector<RowEstimate> estimates;
    estimates.reserve(open.size());
    for (const Trial* trial : open) estimates.push_back(estimate_row(times_of(*trial, kFewestForOwnInterval), spread_));
    std::vector<Trial*> still_open;
    for (const std::size_t place : undecided(estimates)) still_open.push_back(open[place]);
    open = std::move(still_open);
    if (open.empty() || rounds >= kMostFinalRounds) break;
    if (budget < 3 * cost_of_round(open) && tie_is_loose(estimates) && ++extensions <= kTieExtensions) budget += grant;
    const std::size_t more = std::min(rounds, static_cast<std::size_t>(budget / cost_of_round(open)));
    if (more < 3) break;
    budget -= static_cast<double>(more) * cost_of_round(open);
    rounds += more;
    take_final_rounds(open, more);
  }
}

void Race::time_afresh(const std::vector<Entrant*>& finalists) {
  std::vector<Trial> fresh;
  fresh.reserve(finalists.size());
  std::vector<Trial*> open;
  open.reserve(finalists.size());
  for (const Entrant* entrant : finalists)
    open.push_back(&fresh.emplace_back(Trial{entrant->trial.row, median(times_of(*entrant)), {}, true}));
  settle_tie(std::move(open));

  for (std::size_t i = 0; i < finalists.size(); ++i) {
    if (fresh[i].samples.empty()) continue;
    retired_samples_.add(engine_.clean(finalists[i]->trial));
    finalists[i]->trial.samples = std::move(fresh[i].samples);
    finalists[i]->finalist = true;
  }
}

void Race::run_final() {
  const std::size_t baseline = plan_.measured_row(plan_.sweep.baseline);
  for (std::size_t final = 0; final < kMostFinals; ++final) {
    const std::vector<RowEstimate> estimates = review(Among::contenders);
    if (estimates.empty()) return;
    // A final is held again, with more rows, only if one that sat out the last could share the first rank.
    const double reach = std::ranges::min(estimates, {}, &RowEstimate::median).interval.high * (1 + kTieMargin);
    bool settled = true;
    for (std::size_t i = 0; i < estimates.size(); ++i)
      settled = settled && (sound_[i]->finalist || estimates[i].interval.low > reach);
    if (settled) return;

    const std::vector<std::size_t> chosen = choose_finalists(estimates);
    std::vector<Entrant*> finalists;
    for (std::size_t i = 0; i < sound_.size(); ++i) {
      Entrant& entrant = *sound_[i];
      if (!entrant.finalist && entrant.trial.row != baseline && !std::ranges::binary_search(chosen, i)) continue;
      // A second check, of one launch alone, catches some races and whatever only a first launch gets wrong.
      if (std::exchange(entrant.checked_again, true) || runner_.check(entrant.trial.row, HUGE_VAL))
        finalists.push_back(&entrant);
    }
    if (!finalists.empty()) time_afresh(finalists);
    run_rounds();  // if a finalist has failed, rows that were given up may matter again
  }
}

void Race::publish_conditions() {
  review(Among::all);
  int remeasured = 0;
  std::size_t tainted_rows = 0;
  for (const Entrant* entrant : sound_) {
    const std::size_t clean = engine_.clean(entrant->trial).size();
    if (times_of(*entrant).size() > clean) {
      ++tainted_rows;
    } else {
      remeasured += static_cast<int>(entrant->trial.samples.size() - clean);
    }
  }
  std::vector<std::string> signs;
  if (tainted_rows > 0)
    signs.push_back(fmt::format("its speed drifted while {} timed",
                                counted(tainted_rows, "row") + (tainted_rows == 1 ? " was" : " were")));
  if (engine_.was_mostly_slow())
    signs.emplace_back("the control configuration ran slower than it can for most of the sweep");
  engine_.watch().publish(plan_, signs, remeasured);
}

void Race::publish_times() {
  const std::vector<RowEstimate> estimates = review(Among::all);
  for (std::size_t i = 0; i < sound_.size(); ++i) {
    Row& row = plan_.sweep.rows[sound_[i]->trial.row];
    row.status = Status::ok;
    row.time = {estimates[i].median, estimates[i].interval.low, estimates[i].interval.high, sound_[i]->finalist,
                times_of(*sound_[i])};
  }
}

}  // namespace launchtune
