#pragma once

// The Google Benchmark library decides what is timed, how often and in which order, and prints the
// results.

#include <string>
#include <vector>

#include "base/feedback.h"
#include "tune/benchmark.h"

namespace launchtune {

/// Gives the library launchtune's defaults, and then the user's flags. Unless those name a file,
/// its JSON goes to `json_file`. Returns the file's format. Throws InputError for a flag that it
/// does not take.
std::string configure_benchmarks(const std::vector<std::string>& flags, std::size_t workers,
                                 const fs::path& json_file);

/// Runs a benchmark for each sweep, with each repetition in the next worker. Returns false if it
/// has only listed them. Throws InputError if the filter leaves none, and whatever the retimer has
/// thrown once the reports are closed.
bool run_benchmarks(Benchmark& bench, const std::string& file_format, const Feedback& feedback);

}  // namespace launchtune
