#pragma once

#include <map>

#include "base/feedback.h"
#include "project/export/check.h"

namespace launchtune {

struct ExportOptions {
  std::vector<fs::path> runs;
  fs::path out;  ///< Empty for a folder called `name`.
  std::string name = "tuned";
  std::vector<std::string> kernels;
  fs::path config_folder;
  bool baseline = false;
  bool compromise = false;
  bool ranges = false;
  std::vector<fs::path> binaries;  ///< To check, in place of writing.
};

struct ExportResult {
  std::vector<std::string> findings;  ///< Why nothing was written or checked, each with its remedy.
  std::vector<CheckResult> checks;
  fs::path folder;      ///< Empty if nothing was written.
  std::string summary;  ///< What was written, in whole lines.
  std::vector<fs::path> missing_sources;
  std::string patch_command;                ///< How to apply the patch, in words, if there is one.
  std::map<std::string, int> patched_caps;  ///< By kernel.
  std::vector<std::string> patch_side_effects;
};

/// Writes the runs' winners for the user's build or, given binaries, checks that they hold them.
ExportResult export_winners(const ExportOptions& options, const Feedback& feedback);

}  // namespace launchtune
