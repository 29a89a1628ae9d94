#pragma once

#include <map>
#include <random>

#include "tune/counting.h"
#include "tune/ladder.h"
#include "tune/screening.h"

namespace launchtune {

/// One GPU's share of a run: whole sweeps, so that rows are only ever ranked against rows from the
/// same card.
class GpuScheduler {
 public:
  GpuScheduler(WorkerHandle& worker, BuildQueue& queue, std::uint64_t shuffle_seed)
      : worker_(worker),
        queue_(queue),
        gpu_(worker.device().info()),
        random_(shuffle_seed),
        sampler_(worker) {}

  [[nodiscard]] WorkerHandle& worker() { return worker_; }
  [[nodiscard]] const DeviceInfo& gpu() const { return gpu_; }
  /// What must stay the same for times to be ranked together.
  [[nodiscard]] std::string card() const { return gpu_.uuid + " " + gpu_.driver; }

  /// From now on, achieved occupancy is read while sweeps are checked.
  void prepare_sampling() { sampler_.prepare(); }
  /// Times a sweep and its ladders, apart from what its journal has.
  void time(Task& task, const Feedback& feedback);
  /// Times again each of its sweeps whose winner or baseline turns out not to be the code that
  /// ships.
  void confirm_code(const Feedback& feedback);
  /// Ends its timing, reads the counters of the sweeps that it has timed, and returns why not if it
  /// cannot.
  std::optional<Error> count(const Feedback& feedback);

  std::map<std::string, double> phases_s;

 private:
  enum class Ending { decided, no_reference, rebuilt };

  bool recall_whole(Task& task);
  bool rebuild(Task& task, const std::vector<std::size_t>& rows);
  bool rebuild_doubtful_baseline(Task& task);
  bool can_settle_doubt_first(const Task& task);
  void race_to_end(Task& task, const Stopwatch& since_start, const Feedback& feedback);
  Ending race(Task& task, const Stopwatch& since_start, const Feedback& feedback);
  void screen(Task& task, KernelRunner& runner, Screening& screening, const Stopwatch& since_start,
              const Feedback& feedback);
  void choose_winner(Task& task, KernelRunner& runner, Engine& engine, Race& race,
                     const Feedback& feedback);
  void screen_all(Task& task, Screening& screening, const Feedback& feedback);
  /// Calls `work`, and adds its time to the phase's.
  template <class Work>
  auto in_phase(const char* phase, const Work& work) {
    const ScopeTimer timer(phases_s[phase]);
    return work();
  }
  [[nodiscard]] std::vector<Candidate> winners_at_other_sizes(const Task& task) const;

  WorkerHandle& worker_;
  BuildQueue& queue_;
  DeviceInfo gpu_;
  std::mt19937_64 random_;
  OccupancySampler sampler_;
  LadderBudget ladder_budget_;
  std::vector<Task*> tasks_;
};

}  // namespace launchtune
