// What the workflows need before they can start.
#pragma once

#include <optional>

#include "base/feedback.h"
#include "plan/compile/build_queue.h"
#include "results/analysis/levels.h"

namespace launchtune {

/// What the workflows that read configs share.
struct SweepOptions {
  std::vector<fs::path> configs;
  std::vector<std::string> kernels;
  fs::path database;
  fs::path library;
  unsigned jobs = 0;  ///< 0 for all allowed cores.
  bool no_cache = false;
  bool quiet = false;  ///< Whoever shows progress should not.
  std::string budget;  ///< These three are empty for what the config says.
  std::string strategy;
  std::string seed;
};

/// Loads the configs, with only the chosen kernels and with the options' changes.
Spec load_selected(const SweepOptions& options);
/// What a stored run ships, in the shape of a bench. Nothing for an empty path.
std::optional<Run> load_winners(const fs::path& path, const Feedback& feedback);
/// Nothing for empty text.
std::optional<Shard> parse_shard(const std::string& text);
Thresholds parse_thresholds(const std::vector<std::string>& texts);

/// That of the project's own nvcc, where the kernels have a compile database.
Toolkit toolkit_for(const Spec& spec, const Feedback& feedback);
BuildQueue make_build_queue(const SweepOptions& options, const Toolkit& toolkit = find_toolkit());

/// The git commit of the folder that holds a config, with "-dirty" if tracked files differ from it,
/// or "".
std::string commit_of(const fs::path& config);

}  // namespace launchtune
