// The one loop that takes samples. The race, the ladder and the bench are policies over it.
#pragma once

#include <functional>
#include <random>
#include <span>

#include "measure/conditions.h"
#include "measure/kernel_runner.h"

namespace launchtune {

/// How far the control may stray, before its own noise and the timer's are counted, and taint
/// nothing. So this is also how far a GPU's speed can move unseen.
constexpr double kUnseenDrift = 0.03;

/// With this many, a median's bounds span about the middle half of the placements' times.
constexpr std::size_t kMostPlacements = 16;

/// A launch to be timed, and its samples so far.
struct Trial {
  std::size_t row = 0;
  double rough_us = 0;  ///< It sizes batches, and is never reported.
  /// In place of the row's own. If it faults, the row is not to blame, and DeviceLost is thrown.
  std::optional<Launch> launch;
  bool is_journaled = false;
  std::vector<Sample> samples;
  /// Its samples go through so many placements of the buffers. Trials that share their rounds have
  /// the same placement in each.
  std::size_t placements = 1;
  /// The launch of another trial with the same code may stand for its warm-up.
  bool may_share_warm_up = false;
  bool is_paced = false;            ///< As Launch::is_paced.
  std::optional<CacheState> cache;  ///< In place of the sweep's.

  /// Of all its samples, tainted or not.
  [[nodiscard]] std::vector<double> all_times() const;
};

/// What a policy wants next. A round has one sample of each trial, in a random order.
struct Rounds {
  std::vector<Trial*> trials;
  std::size_t count = 0;
  /// The trials have had all their rounds together, so a round that was slow for all can be set
  /// aside.
  bool are_shared = false;
};

/// Is given the trials that have not failed. It ends the measurement by asking for nothing.
using Policy = std::function<Rounds(const std::vector<Trial*>& sound)>;

/// Takes samples in batches, and times one fixed configuration, the control, between them. A batch
/// beside which the control was unusually slow or fast is tainted: something other than the
/// configurations changed the GPU's speed. Without a control, nothing is tainted.
class Engine {
 public:
  Engine(KernelRunner& runner, std::mt19937_64& random) : runner_(runner), random_(random) {}

  /// Takes the rounds that the policy asks for, until it asks for none. Returns the trials that
  /// have not failed.
  std::vector<Trial*> measure(std::vector<Trial*> trials, const Policy& policy);

  /// The GPU time that one sample of each trial costs, in microseconds.
  [[nodiscard]] double cost_of_round(const std::vector<Trial*>& trials) const;
  /// Spreads the trials' samples over placements, if that matters: as many as `budget_us` has
  /// rounds for, and enough for an interval. Returns their number.
  std::size_t spread_over_placements(const std::vector<Trial*>& trials, double budget_us);

  /// A sample that is not yet recorded, or nothing if the row has failed.
  std::optional<double> time_once(Trial trial);
  /// Adds a sample that was taken just now to a batch that may stay open.
  void record(Trial& trial, double us);
  /// Times the control, if any sample waits for it.
  void end_batch();

  /// Times a row at least `fewest` times, and for about `gpu_us`. Returns those times.
  std::vector<double> warm_up(std::size_t row, std::size_t fewest, double gpu_us);
  /// Warms the GPU up with a verified row, and learns how much that row varies. Returns whether it
  /// goes on from the past's batches, which it does if the same control runs on the same card at
  /// the same speed.
  bool start_control(std::size_t row, const std::string& card, const ResumeState& past);
  [[nodiscard]] bool has_control() const { return control_.has_value(); }
  /// 0 without a control.
  [[nodiscard]] double control_us() const { return usual_us_; }

  /// Settles what is usual for the control, from all that has been seen. `measure` does so itself.
  void review();
  /// The times that are neither tainted nor from a slow round.
  [[nodiscard]] std::vector<double> clean_times(const Trial& trial) const;
  /// The clean times, or all of them if fewer than `fewest` are clean.
  [[nodiscard]] std::vector<double> times_of(const Trial& trial, std::size_t fewest) const;
  /// The median of those times and its bounds. Over several placements, each counts once, by its
  /// own median. `spread` is the pooled one, for a trial with few samples.
  [[nodiscard]] Timing timing_of(const Trial& trial, std::size_t fewest, double spread) const;
  /// Whether the control's times lie close together.
  [[nodiscard]] bool was_steady() const;
  /// Whether the control ran faster now and then than it did for most of the sweep.
  [[nodiscard]] bool was_mostly_slow() const;

  [[nodiscard]] const std::vector<double>& calibration() const { return calibration_; }
  [[nodiscard]] const ConditionLog& conditions() const { return conditions_; }

 private:
  /// A sample that is to be taken.
  struct Turn {
    Trial* trial = nullptr;
    std::size_t placement = 0;
  };

  std::vector<Turn> order_turns(Rounds rounds);
  void take(Rounds rounds);
  std::vector<std::optional<double>> time_batch(std::span<Turn> batch);
  std::optional<double> time_alone(Turn& turn);
  std::optional<std::vector<double>> time_together(std::span<Turn> batch);
  void stop_moving(const DeviceLost& lost);
  void add_sample(const Turn& turn, double us);
  [[nodiscard]] bool is_clean(const Sample& sample) const;
  void add_reading(double us);
  bool continue_from(const std::vector<double>& readings);
  [[nodiscard]] double batch_budget_us() const;
  [[nodiscard]] bool is_unusual(std::size_t reading) const;
  [[nodiscard]] bool is_far_from_usual(double us) const;

  KernelRunner& runner_;
  std::mt19937_64& random_;
  std::optional<Trial> control_;
  std::vector<double> calibration_;
  std::vector<double> readings_;  ///< Of the control. Batch b lies between readings b and b + 1.
  double noise_ = 0;              ///< The control's own relative spread.
  double usual_us_ = 0;
  double spent_in_batch_us_ = 0;
  bool may_move_ = true;
  ConditionLog conditions_;
};

}  // namespace launchtune
