#pragma once

#include <deque>
#include <exception>
#include <mutex>

#include "tune/gpu_scheduler.h"
#include "tune/suite.h"

namespace launchtune {

enum class CounterMode { automatic, off, required };
std::string_view name_of(CounterMode mode);

struct SessionOptions {
  CounterMode counters = CounterMode::automatic;
  std::uint64_t shuffle_seed = 0;
  std::optional<Shard> shard;
  Stopwatch since_start;  ///< A time budget counts from here.
  AuditMode audit = AuditMode::automatic;
  std::size_t runners_up = 0;  ///< As the Auditor takes them.
};

/// One `launchtune run`.
class Session {
 public:
  /// Does all that can reveal a mistake in the config, so that none shows after measuring has
  /// begun. Each worker is on a GPU of the same model.
  Session(const Spec& spec, const std::vector<WorkerHandle*>& handles, BuildQueue& queue,
          const SessionOptions& options);

  [[nodiscard]] const Identity& identity() const { return identity_; }
  /// Keeps a journal in this folder, and goes on from the one that is there. Throws InputError if
  /// that is stale.
  void use_journal(const fs::path& folder);
  /// Times every sweep and its ladders, then reads counters. If it throws, `take_run` still has the
  /// rows that were finished.
  void measure(const Feedback& feedback);

  /// Call it once.
  Run take_run();

 private:
  Task* claim(const GpuScheduler& scheduler);
  void share_time(double spent_s);
  void work(GpuScheduler& scheduler, const Feedback& feedback);

  BuildQueue& queue_;
  CounterMode counters_;
  Run run_;
  Identity identity_;
  TempDir fills_;
  std::deque<SweepPlan> plans_;
  std::deque<Task> tasks_;
  std::deque<GpuScheduler> schedulers_;

  std::mutex mutex_;  ///< For what follows, the run's warnings and the progress.
  std::vector<Task*> waiting_;
  std::exception_ptr failure_;
};

}  // namespace launchtune
