#pragma once

#include <deque>
#include <optional>

#include "sweep/bench.h"
#include "sweep/progress.h"

namespace launchtune {

/// Reads achieved occupancy for every ok row and every step of a ladder, in launches of their own. If counters cannot
/// be read, it stops and returns the cause and the remedy.
std::optional<Error> read_counters(Rig& rig, std::deque<SweepPlan>& plans, const Progress& progress);

/// Chooses what to diagnose in each sweep, and reads its counters. A failure is a warning of that sweep.
void read_diagnoses(Rig& rig, std::deque<SweepPlan>& plans, const Progress& progress);

/// Throws InputError for the first metric that the config names and the GPU cannot give.
void vet_metrics(Rig& rig, const Spec& spec);

}  // namespace launchtune
