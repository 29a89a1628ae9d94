#pragma once

#include "project/export/subject.h"

namespace launchtune {

/// What is shipped from a run, in the shape of a bench: for each sweep, the launch that `export
/// --compromise` chooses, or else the recommended one. A bench gives what it timed. Throws
/// InputError for a plan or a stopped run.
Run winners_of(const fs::path& path, std::vector<std::string>& notes);

/// Where the configs of a stored run are now, and the kernels that it has from them.
struct StoredSuite {
  std::vector<fs::path> configs;
  std::vector<std::string> kernels;
};

StoredSuite locate_suite(const fs::path& path);

}  // namespace launchtune
