#pragma once

#include <deque>
#include <random>

#include "measure/engine.h"
#include "tune/row_estimates.h"

namespace launchtune {

/// Spends a sweep's launches where they decide something: a look at every row, a race among those
/// that might matter, and a fresh timing of the finalists. docs/method.md describes it.
class Race {
 public:
  Race(Engine& engine, KernelRunner& runner, ResumeState& past, std::string card,
       std::mt19937_64& random)
      : engine_(engine),
        runner_(runner),
        plan_(runner.plan()),
        past_(past),
        card_(std::move(card)),
        random_(random) {}

  /// Names the control. Otherwise it is the first row that passes its check.
  void use_as_control(std::size_t row);
  [[nodiscard]] bool has_control() const { return engine_.has_control(); }
  /// Checks each row and takes its first sample, in a shuffled order, unless the resumed run has
  /// done so. It calls `after_each` as it goes.
  void screen(std::vector<std::size_t> rows, const std::function<void()>& after_each);
  /// The same for one row, in a batch that stays open. Returns its first sample, or nothing if it
  /// has failed.
  std::optional<double> look_at(std::size_t row);
  void end_batch() { engine_.end_batch(); }
  /// The GPU time that a sample of a launch of `us` costs.
  [[nodiscard]] double cost_of_sample(double us) const { return runner_.cost_of_sample(us); }
  /// 0 without a control.
  [[nodiscard]] double control_us() const { return engine_.control_us(); }
  void run_rounds();
  void run_final();
  /// These write what is known by now into the measurements. They use no device, so they also serve
  /// after an interruption.
  void publish_times();
  void publish_conditions();
  /// How far one sample strays, as a fraction, by all that the race has seen.
  [[nodiscard]] double spread() const { return spread_; }

 private:
  struct Entrant {
    Trial trial;
    double occupancy = 0;
    bool finalist = false;
    bool checked_again = false;
  };

  /// Under a weak check, only some rows contend for the recommendation.
  enum class Among { all, contenders };

  bool recall(std::size_t row);
  void first_look(std::size_t row);
  /// Brings `sound_` and `spread_` up to date.
  void take_stock(Among among);
  std::vector<RowEstimate> review_contenders();
  [[nodiscard]] Timing timing_of(const Entrant& entrant) const;
  void enter(const FirstSample& first);
  void settle_tie(std::vector<Trial*> open);
  void time_afresh(const std::vector<Entrant*>& finalists);

  Engine& engine_;
  KernelRunner& runner_;
  const SweepPlan& plan_;
  ResumeState& past_;
  std::string card_;
  std::mt19937_64& random_;
  std::deque<Entrant> entrants_;
  std::vector<Entrant*>
      sound_;  ///< Those that have not failed, in the order of the last review's standings.
  SpreadPool retired_samples_;  ///< Race samples that a final has replaced.
  double spread_ = 0;
  std::size_t placements_ = 1;  ///< That the last final was timed in.
};

}  // namespace launchtune
