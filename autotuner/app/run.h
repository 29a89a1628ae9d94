#pragma once

#include "app/run_folder.h"
#include "app/setup.h"
#include "tune/session.h"

namespace launchtune {

struct RunOptions {
  SweepOptions sweep;
  fs::path out;  ///< Empty for a new, dated folder.
  bool force = false;
  bool resume = false;
  bool allow_mps = false;
  std::string shard;
  std::string devices;
  CounterMode counters = CounterMode::automatic;
  AuditMode audit = AuditMode::automatic;
  MeasureOverrides measure;
  std::size_t runners_up = 0;  ///< The other shapes to audit with each winner, in any case.
};

struct RunResult : SavedRun {
  fs::path folder;            ///< From which it can be resumed.
  bool was_finished = false;  ///< It was to be resumed, and nothing was left to do.
};

/// Loads the configs, with the options' changes to what is measured.
Spec load_for_run(const RunOptions& options);

/// Sweeps the configs' kernels on the GPU, and saves the run. A fault before measuring begins is
/// thrown, and a later one is in the result.
RunResult run_sweeps(const RunOptions& options, const Feedback& feedback);

}  // namespace launchtune
