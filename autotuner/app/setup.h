#pragma once

// What the commands need before they can start, and how they end.

#include <memory>

#include "results/analysis/levels.h"
#include "cli/commands.h"
#include "app/run_folder.h"
#include "plan/compile/build_queue.h"
#include "gpu/protocol/device.h"
#include "results/run.h"

namespace launchtune {

Spec load_selected(const SweepOptions& options);
/// With the command line's changes to what is measured.
Spec load_for_run(const RunOptions& options);
/// Nothing for an empty path.
std::optional<Run> load_winners(const fs::path& path);
/// Nothing for empty text.
std::optional<Shard> parse_shard(const std::string& text);
Thresholds parse_thresholds(const std::vector<std::string>& texts);

/// That of the project's own nvcc, where the kernels have a compile database.
Toolkit toolkit_for(const Spec& spec);

BuildQueue make_build_queue(const SweepOptions& options, const Toolkit& toolkit = find_toolkit());
/// `gpu` is an entry for CUDA_VISIBLE_DEVICES, or empty for the first visible one.
std::unique_ptr<Device> start_gpu_worker(bool with_counters, const Toolkit& toolkit = find_toolkit(),
                                         const std::string& gpu = "");
/// The same under the toolkit's compute-sanitizer, which gets these options.
std::unique_ptr<Device> start_sanitized_worker(const std::vector<std::string>& options, const Toolkit& toolkit,
                                               const std::string& gpu);

/// The git commit of the folder that holds a config, with "-dirty" if tracked files differ from it, or "".
std::string commit_of(const fs::path& config);

/// Saves first, since a reader may block standard output. If saving fails, the answer is still printed.
void save_and_show(const Run& run, const RunFolder& folder, std::size_t top);

/// kFinding if a sweep has no row with this status.
int exit_status_for(const Run& run, Status valid);

/// `--top 0` means all.
std::size_t rows_to_show(std::size_t top);

}  // namespace launchtune
