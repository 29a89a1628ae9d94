#pragma once

#include "base/files.h"
#include "results/analysis/history.h"

namespace launchtune {

/// The runs below a folder.
struct Archive {
  /// Those that are complete and timed, the oldest first, with only the rows that a history
  /// follows.
  std::deque<DatedRun> runs;
  std::vector<std::string> skipped;  ///< Each names a file, and why.
  std::string last_stopped;          ///< When the newest run that was stopped began.
};

Archive read_archive(const fs::path& folder);

}  // namespace launchtune
