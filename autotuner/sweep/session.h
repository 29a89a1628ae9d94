#pragma once

#include <deque>
#include <random>

#include "sweep/bench.h"
#include "sweep/ladder.h"
#include "sweep/progress.h"

namespace launchtune {

enum class CounterMode { automatic, off, required };

/// Compiles every candidate of a Spec and lists it, with no GPU.
Run make_plan(const Spec& spec, const GpuLimits& gpu, const std::string& arch, BuildQueue& queue,
              const Progress& progress);

/// One `launchtune run`.
class Session {
 public:
  /// Does all that can reveal a mistake in the config, so that none shows after measuring has begun.
  Session(const Spec& spec, Rig& rig, BuildQueue& queue, CounterMode counters, std::uint64_t shuffle_seed);

  /// Times every sweep and its ladders, then reads counters. If it throws, `take_run` still has the rows that were
  /// finished.
  void measure(const Progress& progress);
  /// Call it once.
  Run take_run();

 private:
  void time_sweep(SweepPlan& plan, const Progress& progress);
  void count(const Progress& progress);

  Rig& rig_;
  BuildQueue& queue_;
  CounterMode counters_;
  std::mt19937_64 random_;
  LadderBudget ladder_budget_;
  Run run_;
  TempDir fills_;
  std::deque<SweepPlan> plans_;
  std::string why_no_counters_ = "the run was stopped before counters were read";
};

}  // namespace launchtune
