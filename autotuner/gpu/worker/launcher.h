#pragma once

#include <array>
#include <map>

#include "base/stopwatch.h"
#include "gpu/worker/checker.h"
#include "gpu/worker/context_limits.h"
#include "gpu/worker/placements.h"
#include "gpu/worker/sample_sequence.h"
#include "gpu/worker/spacer.h"
#include "gpu/worker/textures.h"
#include "gpu/worker/timer.h"
#include "gpu/worker/user_kernel.h"

namespace launchtune {

/// An open problem: its buffers, its reference and its kernels, and the ways in which they are
/// launched.
class Launcher {
 public:
  /// A further output check: it returns what is wrong after a launch, or "".
  using Judge = std::function<std::string(const Launch&)>;

  Launcher(const BufferSet& buffer_set, Helpers& helpers, Gate& gate, Judge judge = {});

  void load(const Module& module);
  /// Before the problem is closed: leaves a registration's memory as it was found.
  void give_back();
  Outcome adopt(const Launch& launch);
  Outcome check(const Launch& launch, const CheckTiming& timing);
  Outcome probe(Launch launch, const Probe& probe, ProbeUse use);
  std::vector<ValueProfile> profile_inputs();
  std::vector<std::size_t> find_written(const Launch& launch, std::vector<std::size_t> buffers);
  void dump(std::size_t buffer, const std::string& path);
  std::size_t add_placements(std::size_t wanted);
  std::vector<double> time(const std::vector<Launch>& launches);
  std::vector<double> time_spans();
  std::vector<double> time_empty(const Dim3& grid, const Dim3& block);
  /// Whether one launch leaves the cache nearly as a sample of the next wants it: it is to be warm,
  /// and both work on the same data.
  [[nodiscard]] bool warms_for(const Launch& earlier, const Launch& next) const;
  /// For the profiler: runs the one kernel that sets the cache for a sample, unless it `is_warm`
  /// already, and then the launch.
  void run_as_sampled(const Launch& launch, bool is_warm);
  /// Runs exactly one kernel, for the profiler, and calls `ready` just before it.
  void run_profiled(const Launch& launch, const std::function<void()>& ready);
  std::vector<Span> run_isolated(const std::vector<Launch>& launches, std::int64_t idle_ns);

 private:
  struct Clockwork;
  struct EmptySteps;
  struct SpinSteps;
  struct Steps;

  Steps steps_for(const Launch& launch);
  /// One launch on buffers that have been made ready, with the variables reset and shared memory
  /// poisoned.
  Outcome run_alone(Steps& steps, std::uint32_t shared_poison, const CheckTiming& timing = {});
  void time_checked(Steps& steps, const CheckTiming& timing, Outcome& outcome);
  Outcome wrong(Fault fault);
  void queue_sample(Steps& steps, Preparation preparation);
  static void settle(Steps& steps);
  [[nodiscard]] bool may_follow(const Launch& earlier, const Launch& next) const;
  /// Adds the next launch's sample, and those of the launches that can follow it with no warm-up.
  void take_burst(const std::vector<Launch>& launches, std::vector<double>& samples);
  [[nodiscard]] double timeout_of(const Launch& launch) const {
    return launch.timeout_s > 0 ? launch.timeout_s : timeout_s_;
  }

  CacheState cache_;
  CacheState last_cache_;  ///< Of the last sample.
  double pause_us_ = 0;    ///< That the last burst asks for.
  Stopwatch since_burst_;
  double timeout_s_;
  Helpers& helpers_;
  Gate& gate_;
  std::array<Timer, 2> timers_;  ///< In a burst they take turns.
  Buffers buffers_;
  Textures textures_;
  std::optional<HeapGauge> heap_;
  Placements placements_;
  Checker checker_;
  Judge judge_;
  std::map<std::size_t, UserKernel> kernels_;
  std::vector<Spacer> spacers_;
  bool needs_spacer_ = false;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace launchtune
