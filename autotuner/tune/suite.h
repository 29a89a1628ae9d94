#pragma once

// The start of a run of any kind, and the whole of a plan.

#include <deque>
#include <optional>

#include "base/feedback.h"
#include "plan/sweep_plan.h"
#include "results/identity.h"

namespace launchtune {

/// A Run with no sweeps yet, for a GPU that is there.
Run begin_run(RunKind kind, const Spec& spec, const DeviceInfo& gpu, const BuildQueue& queue);

/// Starts compiling the baselines, which every sweep waits for, when only the GPU's compute
/// capability is known. It passes over a kernel that needs to know more or is at fault.
void start_baselines(const Spec& spec, int architecture, BuildQueue& queue);

/// The Spec's spaces, or only the shard's, which then learns how many the suite has.
std::vector<Space> spaces_of(const Spec& spec, const GpuLimits& gpu, std::optional<Shard>& shard);

/// Call it before index fills are written, which lie in a new place each time.
Identity identity_of(const Run& begun, const std::deque<SweepPlan>& plans);

/// Writes into the folder the buffers that are filled by an expression of the index.
void write_fills(std::deque<SweepPlan>& plans, const fs::path& folder);

/// Compiles every candidate of a Spec and lists it, with no GPU.
Run make_plan(const Spec& spec, const GpuLimits& gpu, const std::string& arch, BuildQueue& queue,
              const Feedback& feedback, std::optional<Shard> shard = std::nullopt);

}  // namespace launchtune
