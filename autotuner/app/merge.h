#pragma once

#include "app/run_folder.h"

namespace launchtune {

struct MergeOptions {
  std::vector<fs::path> shards;
  fs::path out;
  bool force = false;
};

/// Joins the stored shards of a run or a plan, and saves the whole.
SavedRun merge_stored(const MergeOptions& options, const Feedback& feedback);

}  // namespace launchtune
