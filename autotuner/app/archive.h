#pragma once

#include "base/files.h"
#include "results/analysis/history.h"

namespace launchtune {

/// With only their baseline, shipped, recommended and fastest rows: the finished, timed runs in a
/// folder, the oldest first: each run.json at any depth, and each .json file in the folder itself.
/// Every other such file is added to `skipped`, with the reason.
std::deque<DatedRun> read_archive(const fs::path& folder, std::vector<std::string>& skipped);

}  // namespace launchtune
