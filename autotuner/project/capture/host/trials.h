#pragma once

#include "measure/worker_handle.h"
#include "project/capture/host/config_text.h"

namespace launchtune {

struct TrialOptions {
  std::optional<double> tolerance;  ///< Relative, for floating outputs.
  std::vector<std::string> ignored;
};

/// Replays the draft, and makes its output check strong enough to catch a configuration that skips
/// work. It drops the source if only the captured code reproduces the launch. Throws Refusal if
/// neither does. docs/capture.md has the steps.
void prove(Draft& draft, const TrialOptions& options, WorkerHandle& worker, BuildQueue& queue);

/// The warning for a source that cannot be used.
std::string source_left_out(const std::string& source, const std::string& why);

}  // namespace launchtune
