#pragma once

#include <optional>
#include <vector>

#include "base/feedback.h"
#include "measure/kernel_runner.h"
#include "tune/task.h"

namespace launchtune {

/// The ok rows and the timed steps that have no achieved occupancy yet.
std::vector<OccupancyReading> unread_targets(const Sweep& sweep);
Launch launch_of(const Task& task, const OccupancyReading& target);
std::string lost_under_profiler(const DeviceLost& lost);

/// Reads achieved occupancy for each of those with the range profiler, in launches of their own.
/// If counters cannot be read, it stops and returns the cause and the remedy.
std::optional<Error> read_counters(WorkerHandle& worker, const std::vector<Task*>& tasks,
                                   const Feedback& feedback);

}  // namespace launchtune
