#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace launchtune {

struct ApplyOptions {
  fs::path folder;  ///< Of a tuning.
  std::vector<std::string> program;
};

struct ApplyResult {
  int status = 0;                  ///< The program's exit status, or minus the signal.
  std::exception_ptr failure;      ///< Why it ran without the winners, from some point on.
  std::vector<std::string> notes;  ///< What was swapped, and what was left alone.
};

/// Runs the program with a tuning's winners swapped in.
ApplyResult apply_tuning(const ApplyOptions& options);

}  // namespace launchtune
