#pragma once

#include "app/project_source.h"
#include "results/tuning.h"

namespace launchtune {

struct TuneOptions {
  std::vector<std::string> program;
  fs::path out;  ///< Empty for a new, dated folder.
  bool force = false;
  std::vector<std::string> kernels;  ///< Empty for those that take most of the GPU time.
  std::string check;                 ///< A command line, which no shell sees.
  std::string budget = "3min";       ///< Without the program's own runs.
  std::string devices;
  bool allow_mps = false;
  std::uint64_t max_size = std::uint64_t{16} << 30;  ///< Of all captures together.
  std::vector<fs::path> sources;                     ///< Files and folders. Empty to look nearby.
  ProjectOptions project;
  bool quiet = false;  ///< Whoever shows progress should not.
};

struct TuneResult {
  Tuning tuning;
  fs::path folder;
};

/// Tunes a whole program's kernels, proves the result in the program, and saves it.
TuneResult tune_program(const TuneOptions& options, const Feedback& feedback);

}  // namespace launchtune
