#pragma once

#include <string>

#include "base/files.h"

namespace launchtune {

/// The compilers on this machine. A path is empty where that compiler cannot run.
struct Toolchain {
  fs::path nvcc;
  fs::path nvrtc;  ///< The helper program.
  std::string nvcc_version;
  std::string nvrtc_version;
  /// Differs whenever the same source and flags might compile to something else.
  std::string identity;

  [[nodiscard]] const std::string& version() const { return nvcc_version.empty() ? nvrtc_version : nvcc_version; }
};

/// nvcc is the one in CUDACXX, else the one that launchtune was built with, else the first in PATH.
Toolchain find_toolchain();

}  // namespace launchtune
