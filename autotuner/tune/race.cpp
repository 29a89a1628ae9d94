#include "tune/race.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "measure/policies.h"
#include "results/analysis/clearance.h"
#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostFinals = 3;
constexpr std::size_t kMostFinalRounds = 800;
constexpr std::size_t kMostRoundsInPlacement = 4;
/// GPU time for settling the top tie, after the final's first rounds.
constexpr double kLeastTieBudgetUs = 80'000;
constexpr double kTieBudgetInSamples = 50;
/// How often that budget is granted again, while noise alone keeps a far slower row in the tie.
constexpr int kTieExtensions = 2;
/// A shorter launch may end before the host has queued the next.
constexpr double kShortestSharingUs = 100;
constexpr double kLargestCacheGain = 1.1;

}  // namespace

Trial& Race::enter(const FirstSample& first) {
  const Dim3& block = plan_.rows()[first.row].configuration.block;
  entrants_.push_back(
      {{.row = first.row, .rough_us = first.rough_us, .is_journaled = true, .is_paced = true},
       occupancy_of(plan_.gpu(), block, first.blocks_per_sm)});
  return entrants_.back().trial;
}

bool Race::can_share_warm_ups() {
  // Whoever asks for more samples of every row wants each to be exact.
  if (plan_.kernel().measure.min_samples > 1 || runner_.buffer_set().cache != CacheState::warm ||
      !runner_.streams_through_l2())
    return false;
  const std::vector<RowEstimate> estimates = review_contenders();
  if (estimates.empty()) return false;
  const RowEstimate& best = leader_of(estimates);
  if (best.least < kShortestSharingUs) return false;

  // Large buffers say little, since a kernel may use a small part of them over and over. Nor does a
  // first sample, whose check may have evicted that part. Any one sample may be an outlier.
  const std::size_t row = sound_[&best - estimates.data()]->trial.row;
  const auto sample = [&](CacheState cache) {
    return engine_.time_once({.row = row, .cache = cache}).value_or(HUGE_VAL);
  };
  const double limit_us =
      kLargestCacheGain * std::min(sample(CacheState::warm), sample(CacheState::warm));
  for (int tries = 0; tries < 2; ++tries) {
    if (sample(CacheState::cold) < limit_us) return true;
  }
  return false;
}

Timing Race::timing_of(const Entrant& entrant) const {
  const std::size_t least = plan_.kernel().measure.min_samples;
  Timing time = engine_.timing_of(
      entrant.trial, entrant.finalist ? std::max(kFewestForOwnInterval, least) : least, spread_);
  time.finalist = entrant.finalist;
  return time;
}

void Race::take_stock(Among among) {
  engine_.review();
  sound_.clear();
  const bool only_baseline_shape = among == Among::contenders &&
                                   is_weak(runner_.measured().audit) &&
                                   !runner_.has_failed(plan_.baseline());
  SpreadPool pool = retired_samples_;
  for (Entrant& entrant : entrants_) {
    if (runner_.has_failed(entrant.trial.row)) continue;
    if (!only_baseline_shape ||
        have_same_shape(plan_.rows()[entrant.trial.row], plan_.rows()[plan_.baseline()]))
      sound_.push_back(&entrant);
    pool.add(engine_.clean_times(entrant.trial));
  }
  pool.add(engine_.calibration());
  spread_ = pool.spread();
}

std::vector<RowEstimate> Race::review_contenders() {
  take_stock(Among::contenders);
  std::vector<RowEstimate> estimates;
  estimates.reserve(sound_.size());
  for (const Entrant* entrant : sound_) {
    const Trial& trial = entrant->trial;
    RowEstimate estimate = estimate_row(timing_of(*entrant));
    // A tainted sample does not count until the row has had its retakes.
    estimate.samples =
        std::max(engine_.clean_times(trial).size() + kRetakes, trial.samples.size()) - kRetakes;
    estimate.rough = trial.rough_us;
    estimate.occupancy = entrant->occupancy;
    estimate.saw_last_round = entrant->saw_last_round;
    estimates.push_back(estimate);
  }
  return estimates;
}

std::optional<std::size_t> Race::leader() {
  const std::vector<RowEstimate> estimates = review_contenders();
  if (estimates.empty()) return std::nullopt;
  return sound_[&leader_of(estimates) - estimates.data()]->trial.row;
}

void Race::run_rounds() {
  if (!shares_warm_ups_) shares_warm_ups_ = can_share_warm_ups();
  // The entrants know more than their trials, so the policy looks at them.
  engine_.measure({}, [&](const std::vector<Trial*>& /*sound*/) {
    const std::vector<RowEstimate> estimates = review_contenders();
    const MeasureSpec& measure = plan_.kernel().measure;
    const std::vector<std::size_t> racing =
        still_racing(estimates, spread_, measure.min_samples, measure.knee_tolerance);
    Rounds next{.count = 1};
    for (const std::size_t place : racing)
      next.trials.emplace_back(&sound_[place]->trial)->may_share_warm_up = shares_warm_ups();
    return next;
  });
}

/// Takes the first rounds of a final, and then more of the rows near the top while their tie is
/// open.
bool Race::settle_tie(std::vector<Trial*> open) {
  const std::size_t placements = engine_.spread_over_placements(open, kLeastTieBudgetUs);
  // More samples would not narrow the spread between placements.
  const std::size_t most_rounds =
      placements > 1 ? kMostRoundsInPlacement * placements : kMostFinalRounds;
  // Nine samples are the fewest whose interval shrugs off one outlier.
  std::size_t rounds =
      std::max({9 * engine_.cost_of_round(open) < kLeastTieBudgetUs / 2 ? 9 : kFewestForOwnInterval,
                plan_.kernel().measure.min_samples, placements});
  const double grant =
      std::max(kLeastTieBudgetUs,
               kTieBudgetInSamples *
                   runner_.cost_of_sample(std::ranges::min(open, {}, &Trial::rough_us)->rough_us));
  double budget = grant;
  int extensions = 0;
  const std::size_t finalists = open.size();
  std::optional<Interval> shared_best;
  bool has_held = true;
  for (const std::size_t fewest = rounds;;) {
    open = engine_.measure(open, until_clean(engine_, fewest));
    std::vector<RowEstimate> estimates;
    estimates.reserve(open.size());
    for (const Trial* trial : open)
      estimates.push_back(estimate_row(engine_.timing_of(*trial, kFewestForOwnInterval, spread_)));
    if (estimates.empty()) break;
    const Interval best = leader_of(estimates).interval;
    if (!shared_best) shared_best = best;
    has_held = open.size() == finalists || (best.low <= shared_best->high * (1 + kTieMargin) &&
                                            shared_best->low <= best.high * (1 + kTieMargin));

    std::vector<Trial*> still_open;
    for (const std::size_t place : undecided(estimates)) still_open.push_back(open[place]);
    open = std::move(still_open);
    if (open.empty() || rounds >= most_rounds) break;
    if (budget < 3 * engine_.cost_of_round(open) && tie_is_loose(estimates) &&
        extensions < kTieExtensions) {
      budget += grant;
      ++extensions;
    }
    const std::size_t more =
        std::min(rounds, static_cast<std::size_t>(budget / engine_.cost_of_round(open)));
    if (more < 3) break;
    budget -= static_cast<double>(more) * engine_.cost_of_round(open);
    rounds += more;
    open = engine_.measure(open, fixed_rounds(more, true));
  }
  return has_held;
}

bool Race::time_afresh(const std::vector<Entrant*>& finalists) {
  std::vector<Trial> fresh;
  fresh.reserve(finalists.size());
  std::vector<Trial*> open;
  open.reserve(finalists.size());
  for (const Entrant* entrant : finalists)
    open.push_back(&fresh.emplace_back(Trial{.row = entrant->trial.row,
                                             .rough_us = timing_of(*entrant).median,
                                             .may_share_warm_up = shares_warm_ups(),
                                             .is_paced = true}));
  const bool has_held = settle_tie(std::move(open));

  std::size_t rounds = 0;
  for (const Trial& trial : fresh) rounds = std::max(rounds, trial.samples.size());
  for (std::size_t i = 0; i < finalists.size(); ++i) {
    if (fresh[i].samples.empty()) continue;
    finalists[i]->saw_last_round = fresh[i].samples.size() == rounds;
    placements_ = 1 + std::ranges::max(fresh[i].samples, {}, &Sample::placement).placement;
    retired_samples_.add(engine_.clean_times(finalists[i]->trial));
    finalists[i]->trial.samples = std::move(fresh[i].samples);
    finalists[i]->finalist = true;
  }
  return has_held;
}

void Race::run_final() {
  const std::size_t baseline = plan_.measured_row(plan_.baseline());
  bool has_held = true;
  for (std::size_t final = 0; final < kMostFinals; ++final) {
    const std::vector<RowEstimate> estimates = review_contenders();
    const double knee_tolerance = plan_.kernel().measure.knee_tolerance;
    const std::vector<std::size_t> in_doubt = doubtful(estimates, knee_tolerance);
    if (in_doubt.empty() && has_held) return;

    std::vector<std::size_t> chosen;
    std::ranges::set_union(choose_finalists(estimates, knee_tolerance), in_doubt,
                           std::back_inserter(chosen));
    std::vector<Entrant*> finalists;
    for (std::size_t i = 0; i < sound_.size(); ++i) {
      Entrant& entrant = *sound_[i];
      if (!entrant.finalist && plan_.measured_row(entrant.trial.row) != baseline &&
          !std::ranges::binary_search(chosen, i))
        continue;
      // A second check, of one launch alone, catches some races and whatever only a first launch
      // gets wrong.
      if (!entrant.checked_again) runner_.check(entrant.trial.row);
      entrant.checked_again = true;
      if (!runner_.has_failed(entrant.trial.row)) finalists.push_back(&entrant);
    }
    has_held = finalists.empty() || time_afresh(finalists);
    run_rounds();  // if a finalist has failed, rows that were given up may matter again
  }
}

void Race::publish_conditions() {
  take_stock(Among::all);
  int remeasured = 0;
  std::size_t tainted_rows = 0;
  for (const Entrant* entrant : sound_) {
    const std::size_t clean = engine_.clean_times(entrant->trial).size();
    if (timing_of(*entrant).samples.size() > clean) {
      ++tainted_rows;
    } else {
      remeasured += static_cast<int>(entrant->trial.samples.size() - clean);
    }
  }
  std::vector<std::string> signs;
  if (tainted_rows > 0)
    signs.push_back(
        fmt::format("its speed drifted while {} timed",
                    counted(tainted_rows, "row") + (tainted_rows == 1 ? " was" : " were")));
  if (engine_.was_mostly_slow())
    signs.emplace_back("the control configuration ran slower than it can for most of the sweep");
  engine_.conditions().publish(runner_.measured(), engine_.was_steady(), signs, remeasured);
  if (engine_.has_control()) runner_.publish_sampling(engine_.control_us(), placements_);
}

void Race::publish_times() {
  take_stock(Among::all);
  for (const Entrant* entrant : sound_) {
    RowResult& row = runner_.measured().edit_result(plan_, entrant->trial.row);
    row.status = Status::ok;
    row.time = timing_of(*entrant);
  }
}

}  // namespace launchtune
