#pragma once

#include <memory>

#include "app/setup.h"
#include "results/analysis/history.h"

namespace launchtune {

struct HistoryOptions {
  fs::path folder;
  fs::path baseline;
  std::vector<std::string> thresholds;
};

/// A history, with the runs that it points into.
struct HistoryResult {
  std::unique_ptr<const std::deque<DatedRun>> runs;
  std::unique_ptr<const DatedRun> pinned;
  History history;
};

/// Reads a folder of runs, and finds their steps and their creep.
HistoryResult read_history(const HistoryOptions& options, const Feedback& feedback);

}  // namespace launchtune
