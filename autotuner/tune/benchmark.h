#pragma once

#include <deque>
#include <optional>

#include "measure/engine.h"
#include "measure/worker_pool.h"
#include "tune/rivals.h"

namespace launchtune {

/// One `launchtune bench`: times each sweep's shipped configuration in one worker after another.
class Benchmark {
 public:
  /// `winners` is in the shape of a bench. With none, or for a sweep that it lacks, the baseline is
  /// shipped. The stored code of each of `bases` is timed in turns with it.
  Benchmark(const Spec& spec, const Run* winners, WorkerPool& pool, BuildQueue& queue,
            const std::vector<BaseRun>& bases = {});

  [[nodiscard]] const Environment& environment() const { return run_.environment; }
  [[nodiscard]] std::size_t size() const { return plans_.size(); }
  /// As it stands, with no time yet.
  [[nodiscard]] Sweep sweep(std::size_t index) const {
    return build_sweep(plans_[index], visits_[index].measured);
  }

  /// `count`, or as many more as a median needs.
  [[nodiscard]] std::size_t samples_for(std::size_t index, std::size_t count) const;
  /// Takes that many samples. Each visit has the sweep's next worker, which first
  /// checks the output. With `again`, the last visit goes on. A noisy kernel gets more samples than
  /// are returned. Returns none if the row has failed.
  std::vector<double> visit(std::size_t index, std::size_t count, bool again);
  /// Gives each sweep that was visited at all a visit in every worker. The others are left out of
  /// the run.
  void finish();
  /// Call it once.
  Run take_run();
  /// Of each shipped configuration that has compiled.
  [[nodiscard]] const std::vector<StoredCode>& codes() const { return codes_; }

 private:
  struct Visits {
    std::vector<std::vector<double>>
        samples;            ///< Of each visit. Visit v is in worker v modulo their number.
    std::size_t count = 0;  ///< Asked for in the last one.
    Rivals rivals;
    ConditionLog conditions;
    Measurements measured;
  };

  [[nodiscard]] std::size_t shipped(std::size_t index) const {
    return plans_[index].facts().shipped->row;
  }
  [[nodiscard]] bool can_time(std::size_t index) const;
  void set_up(std::size_t index, std::size_t worker);
  std::vector<double> sample(std::size_t index, std::size_t worker);
  void publish(std::size_t index);

  WorkerPool& pool_;
  Run run_;
  TempDir fills_;
  std::deque<SweepPlan> plans_;
  std::vector<Visits> visits_;
  std::vector<StoredCode> codes_;
  std::mt19937_64 random_;
  std::optional<KernelRunner> runner_;
  std::optional<Engine> engine_;
  std::size_t open_ = 0;  ///< Whose runner that is.
  double rough_us_ = 0;   ///< Of its shipped configuration.
};

}  // namespace launchtune
