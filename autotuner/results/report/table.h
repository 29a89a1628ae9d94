#pragma once

// The cells of a sweep's tables, shared by the formats that people read.

#include <cstddef>
#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

struct Column {
  std::string title;
  bool numeric = false;  ///< Aligned to the right.
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
  std::size_t left_out = 0;
};

void drop_empty_columns(Table& table);

/// The table in aligned columns, for a terminal.
std::string to_text(const Table& table);

/// The ranked rows, or a plan's launchable ones, with identical rows folded together. Past the
/// first `most`, only the recommended row and the baseline are kept.
Table ranking_table(const Sweep& sweep, std::size_t most);

/// A line for each sweep: what to use, its gain, and the verdict on occupancy.
Table summary_table(const Run& run);

/// Whether the run has measured several kernels.
bool starts_with_summary(const Run& run);

struct Failures {
  std::vector<std::string> lines;
  std::size_t left_out = 0;
};

/// A line for each distinct reason that rows failed: at most `most_each` lines for each status, the
/// gravest first.
Failures failures(const Sweep& sweep, std::size_t most_each, bool with_unlaunchable = true);

}  // namespace launchtune
