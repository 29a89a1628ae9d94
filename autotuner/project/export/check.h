#pragma once

// The release check: is what was built what won? It needs no GPU and no toolkit.

#include <string>
#include <vector>

#include "project/export/choice.h"

namespace launchtune {

struct CheckResult {
  enum class Kind { passed, unknown, failed };

  Kind kind = Kind::passed;
  std::string kernel;  ///< With its architecture.
  std::string text;    ///< For a failure, with its remedy.
};

/// For each kernel: its code and its launch in the built files, and its sources. Throws InputError
/// for a file that cannot be read.
std::vector<CheckResult> check_release(const Shipment& shipment,
                                       const std::vector<fs::path>& binaries);

}  // namespace launchtune
