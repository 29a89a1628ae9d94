#pragma once

#include "measure/worker_handle.h"
#include "project/capture/host/config_text.h"

namespace launchtune {

struct TrialOptions {
  std::optional<double> tolerance;  ///< Relative, for floating outputs.
  std::vector<std::string> ignored;
  Feedback feedback;
  /// For each kind of launch rule, beyond the time of its launches. At 0, none is looked for.
  double rule_patience_s = 30;
};

/// Replays the draft, and makes its output check strong enough to catch a configuration that skips
/// work. Its source becomes the first of `sources` that is the program's code, or that matches its
/// output and its time. Throws Refusal if the captured code does not reproduce the launch.
/// docs/capture.md has the steps.
void prove(Draft& draft, const std::vector<DraftSource>& sources, const TrialOptions& options,
           WorkerHandle& worker, BuildQueue& queue);

/// The warning for a source that cannot be used.
std::string source_left_out(const std::string& source, const std::string& why);

}  // namespace launchtune
