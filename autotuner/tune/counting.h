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

/// What is read for a kernel's diagnosis, and to check PM sampling.
std::vector<std::string> profiled_metrics(const MeasureSpec& measure);

/// Reads achieved occupancy for each of those with the range profiler, in launches of their own.
/// If counters cannot be read, it stops and returns the cause and the remedy.
std::optional<Error> read_counters(WorkerHandle& worker, const std::vector<Task*>& tasks,
                                   const Feedback& feedback);

/// Chooses what to diagnose in each sweep, and reads its counters. A failure is a warning of that
/// sweep. Where those rows show that PM sampling was wrong, it drops the sweep's sampled readings
/// and returns false.
bool read_diagnoses(WorkerHandle& worker, const std::vector<Task*>& tasks,
                    const Feedback& feedback);

/// Throws InputError for the first metric that the config names and the GPU cannot give.
void vet_metrics(WorkerHandle& worker, const Spec& spec);

}  // namespace launchtune
