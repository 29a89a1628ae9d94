#pragma once

#include <optional>
#include <vector>

#include "base/feedback.h"
#include "measure/kernel_runner.h"
#include "tune/task.h"

namespace launchtune {

/// Reads achieved occupancy for every ok row and every step of a ladder, in launches of their own.
/// If counters cannot be read, it stops and returns the cause and the remedy.
std::optional<Error> read_counters(WorkerHandle& worker, const std::vector<Task*>& tasks,
                                   const Feedback& feedback);

/// Chooses what to diagnose in each sweep, and reads its counters. A failure is a warning of that
/// sweep.
void read_diagnoses(WorkerHandle& worker, const std::vector<Task*>& tasks,
                    const Feedback& feedback);

/// Throws InputError for the first metric that the config names and the GPU cannot give.
void vet_metrics(WorkerHandle& worker, const Spec& spec);

}  // namespace launchtune
