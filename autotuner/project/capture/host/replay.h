#pragma once

#include "measure/kernel_runner.h"
#include "project/capture/host/config_text.h"

namespace launchtune {

/// A draft's blocks, under its baseline's register limit. It goes through the text of its config,
/// as a run will.
class DraftPlan {
 public:
  /// Throws InputError if the config does not load, or does not fit the kernel.
  DraftPlan(const Draft& draft, const GpuLimits& gpu, BuildQueue& queue);
  DraftPlan(const DraftPlan&) = delete;
  DraftPlan& operator=(const DraftPlan&) = delete;

  SweepPlan& plan() { return plans_[0]; }

 private:
  Spec spec_;
  std::deque<SweepPlan> plans_;
};

/// A draft on the GPU.
class Replay {
 public:
  /// Throws as DraftPlan does.
  Replay(const Draft& draft, WorkerHandle& worker, BuildQueue& queue);

  [[nodiscard]] const BufferSet& buffer_set() const { return runner_->buffer_set(); }
  KernelRunner& runner() { return *runner_; }
  /// A region's place among the buffers.
  [[nodiscard]] std::size_t place_of(const Region& region) const;
  /// From now on it runs with these buffers.
  void use(BufferSet buffer_set);

  /// Runs the captured launch so many times. Returns why it was wrong, or "".
  std::string fault(int times = 1);
  /// Writes what the last launch left in a buffer. Returns false if that launch faulted.
  bool dump(const Region& region, const fs::path& file);
  /// Those of these buffers that the launch writes when their contents are slightly altered. None
  /// if it faults.
  std::vector<std::size_t> find_written(const std::vector<std::size_t>& buffers);
  struct Times {
    double own_us = 0;
    double captured_us = 0;
    double resolution_us = 0;
  };
  /// Times the draft's code in turns with the program's. Throws DeviceLost.
  Times time_beside_captured(const Snapshot& snapshot);
  struct Agreement {
    std::vector<Dim3> blocks;  ///< With the baseline's.
    std::size_t wrong = 0;
  };
  /// Checks the sweep's blocks against the baseline. Nothing if the baseline itself fails.
  std::optional<Agreement> compare_blocks();

 private:
  [[nodiscard]] Launch baseline() const { return plan_.launch_of(plan_.baseline()); }

  DraftPlan planned_;
  SweepPlan& plan_;
  Measurements measured_;
  std::optional<KernelRunner> runner_;
  bool has_outputs_ = false;
};

}  // namespace launchtune
