#pragma once

// What the commands need before they can start.

#include <memory>

#include "cli/commands.h"
#include "compile/build_queue.h"
#include "protocol/device.h"
#include "record/run.h"

namespace launchtune {

Spec load_selected(const SweepOptions& options);
/// That of the project's own nvcc, where the kernels have a compile database.
Toolkit toolkit_for(const Spec& spec);

BuildQueue make_build_queue(const SweepOptions& options, const Toolkit& toolkit = find_toolkit());
std::unique_ptr<Device> start_gpu_worker(bool with_counters, const Toolkit& toolkit = find_toolkit());

/// The git commit of the folder that holds a config, with "-dirty" if tracked files differ from it, or "".
std::string commit_of(const fs::path& config);

/// kFinding if a sweep has no row with this status.
int exit_status_for(const Run& run, Status valid);

/// `--top 0` means all.
std::size_t rows_to_show(std::size_t top);

}  // namespace launchtune
