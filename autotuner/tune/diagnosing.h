#pragma once

#include <vector>

#include "base/feedback.h"
#include "measure/worker_handle.h"
#include "tune/task.h"

namespace launchtune {

/// Up to so many launches that PM sampling has missed cost less beside a diagnosis than in a
/// profiler of their own.
constexpr std::size_t kMostReadInPassing = 12;

/// What is read for a kernel's diagnosis, and to check PM sampling.
std::vector<std::string> profiled_metrics(const MeasureSpec& measure);

/// Chooses what to diagnose in each sweep, and reads its counters. A failure is a warning of that
/// sweep. It also reads what has no achieved occupancy yet. Where its rows show that PM sampling
/// was wrong, it drops the sweep's sampled readings.
void read_diagnoses(WorkerHandle& worker, const std::vector<Task*>& tasks,
                    const Feedback& feedback);

/// Throws InputError for the first metric that the config names and the GPU cannot give.
void vet_metrics(WorkerHandle& worker, const Spec& spec);

}  // namespace launchtune
