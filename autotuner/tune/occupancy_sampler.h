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
  /// The spans that follow are of this task.
  void start(Task& task);
  /// Stopping waits for a decode that is under way, so only some timing awaits it.
  void stop();
  void await_stop();
  [[nodiscard]] bool is_running() const { return is_running_; }
  /// Notes the span in which a row was checked.
  void watch(std::size_t row, const Span& span);
  /// The same for a step of its ladder. A failed row takes the ladders with it, so the steps get no
  /// readings unless `keep_steps` is called before the next start.
  void watch_step(std::size_t row, StepIndex step, const Span& span);
  void keep_steps();
  /// Gives the tasks and their journals the readings that are ready: all, unless it is running.
  void collect();
  /// Checks each timed row that has no reading once more, to sample it. Returns false if that fails
  /// a row. Call it before there are ladders.
  bool sample_missed_rows(Task& task, KernelRunner& runner);
  /// Tries it, if no sweep has: all of a resumed run may have been timed before.
  bool works();
  /// One for each launch, which is empty if it was not found. It may throw DeviceLost.
  std::vector<Activity> trace(KernelRunner& runner, const std::vector<Launch>& launches,
                              std::int64_t interval_ns);
  /// Collects, and starts to end its worker, which holds the counters until then.
  void finish();

  /// As CUPTI names it, once it has run.
  [[nodiscard]] const std::string& chip() const { return chip_; }
  /// Empty unless it has given up.
  [[nodiscard]] const std::string& why_not() const { return why_not_; }

 private:
  template <class Work>
  void unless_it_fails(const Work& work);
  void start_sampling();
  void give_up(const std::string& why);

  WorkerHandle& worker_;
  std::unique_ptr<Device> sampler_;
  bool is_running_ = false;
  bool has_missed_most_ = false;  ///< Of the launches that were last collected.
  std::string chip_;
  std::string why_not_;
  Task* task_ = nullptr;
  std::vector<OccupancyReading> targets_;  ///< Not yet read, and each with its span.
  std::vector<Span> spans_;
  std::vector<std::pair<OccupancyReading, Span>> steps_;
  Stopwatch since_collected_;
};

}  // namespace launchtune
