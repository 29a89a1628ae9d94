#pragma once

#include <deque>

#include "measure/engine.h"
#include "tune/row_estimates.h"

namespace launchtune {

/// Spends a sweep's launches where they decide something: a race among the rows that might matter,
/// and a fresh timing of the finalists. docs/method.md describes it.
class Race {
 public:
  Race(Engine& engine, KernelRunner& runner)
      : engine_(engine), runner_(runner), plan_(runner.plan()) {}

  /// Returns the row's trial, which must be given a sample.
  Trial& enter(const FirstSample& first);
  /// The row that seems fastest by now, if any is left.
  std::optional<std::size_t> leader();
  void run_rounds();
  void run_final();
  /// These write what is known by now into the measurements. They use no device, so they also serve
  /// after an interruption.
  void publish_times();
  void publish_conditions();
  /// How far one sample strays, as a fraction, by all that the race has seen.
  [[nodiscard]] double spread() const { return spread_; }
  /// Whether the rows served as each other's warm-ups.
  [[nodiscard]] bool shares_warm_ups() const { return shares_warm_ups_.value_or(false); }

 private:
  struct Entrant {
    Trial trial;
    double occupancy = 0;
    bool finalist = false;
    bool saw_last_round = false;  ///< Of the last final.
    bool checked_again = false;
  };

  /// Under a weak check, only some rows contend for the recommendation.
  enum class Among { all, contenders };

  /// Brings `sound_` and `spread_` up to date.
  void take_stock(Among among);
  std::vector<RowEstimate> review_contenders();
  [[nodiscard]] Timing timing_of(const Entrant& entrant) const;
  /// Whether the leader is long enough, and gains so little from a warm cache, that the launch of
  /// one row can be the warm-up of the next. It may take samples.
  bool can_share_warm_ups();
  /// These return whether the best time stayed what it was in the rounds that all finalists shared.
  bool settle_tie(std::vector<Trial*> open);
  bool time_afresh(const std::vector<Entrant*>& finalists);

  Engine& engine_;
  KernelRunner& runner_;
  const SweepPlan& plan_;
  std::deque<Entrant> entrants_;
  std::vector<Entrant*>
      sound_;  ///< Those that have not failed, in the order of the last review's standings.
  SpreadPool retired_samples_;  ///< Race samples that a final has replaced.
  double spread_ = 0;
  std::optional<bool> shares_warm_ups_;  ///< Settled before the first round.
  std::size_t placements_ = 1;           ///< That the last final was timed in.
};

}  // namespace launchtune
