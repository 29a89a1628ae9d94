#pragma once

#include "measure/kernel_runner.h"
#include "tune/task.h"

namespace launchtune {

/// Reads achieved occupancy from the checks that a sweep makes anyway, through a worker of its own
/// that samples the GPU's counters. It never fails: what it cannot read is left to the range
/// profiler.
class OccupancySampler {
 public:
  explicit OccupancySampler(WorkerHandle& worker) : worker_(worker) {}

  /// Without this call, the others do nothing.
  void prepare();
  /// Starts to undo a trace's set-up, which `start` would otherwise wait for.
  void prepare_again();
  /// The spans that follow are of this task.
  void start(Task& task);
  void stop();
  [[nodiscard]] bool is_running() const { return is_running_; }
  /// Notes the span in which a row, or a step of its ladder, was checked.
  void watch(const OccupancyReading& target, const Span& span);
  /// Gives the tasks and their journals the readings that are ready: all, unless it is running.
  void collect();
  /// Checks each timed row and step that has no reading once more, to sample it. Returns false if
  /// that fails a row.
  bool sample_the_rest(Task& task, KernelRunner& runner);
  /// Traces a launch of the winner and one of the baseline. Returns false if that fails a row.
  bool trace(Task& task, KernelRunner& runner);
  /// Collects, and starts to end its worker, which holds the counters until then.
  void finish();

  /// As CUPTI names it, once it has run.
  [[nodiscard]] const std::string& chip() const { return chip_; }
  /// Empty unless it has given up.
  [[nodiscard]] const std::string& why_not() const { return why_not_; }

 private:
  template <class Work>
  void unless_it_fails(const Work& work);
  void give_up(const std::string& why);
  /// Empty if the launch was not found, or its row failed.
  Activity trace_launch(Task& task, KernelRunner& runner, const OccupancyReading& target,
                        double us);

  WorkerHandle& worker_;
  std::unique_ptr<Device> sampler_;
  bool is_running_ = false;
  bool is_tracing_ = false;
  std::string chip_;
  std::string why_not_;
  Task* task_ = nullptr;
  std::vector<OccupancyReading> targets_;  ///< Not yet read, and each with its span.
  std::vector<Span> spans_;
  Stopwatch since_collected_;
};

}  // namespace launchtune
