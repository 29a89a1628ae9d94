#pragma once

#include "app/run.h"

namespace launchtune {

struct SubmitOptions {
  RunOptions run;
  bool plan = false;
  std::string arch;
  int device_sms = 0;
  std::size_t shards = 0;  ///< 0 for one for each kernel.
  std::size_t at_once = 0;
  bool wait = false;
  bool dry_run = false;
  std::vector<std::string> sbatch;
  std::vector<std::string> merge_options;
};

/// Submits a suite's shards as a Slurm job array, and a job that merges them. `report` hears of
/// each job at once, in whole lines. Returns the merge's exit status if it is waited for, and
/// otherwise kFine.
int submit_jobs(const SubmitOptions& options, const std::function<void(std::string_view)>& report);

}  // namespace launchtune
