#pragma once

#include <string>

#include "plan/compile/toolkit.h"

namespace launchtune {

/// The compilers on this machine. A path is empty where that compiler cannot run.
struct Toolchain {
  Toolkit toolkit;
  fs::path nvcc;
  fs::path nvrtc;  ///< The helper program.
  std::string nvcc_version;
  std::string nvrtc_version;
  /// Differs whenever the same source and flags might compile to something else.
  std::string identity;

  [[nodiscard]] const std::string& version() const {
    return nvcc_version.empty() ? nvrtc_version : nvcc_version;
  }
  /// Whether NVRTC has this version or a later one.
  [[nodiscard]] bool has_nvrtc(int major, int minor) const;
};

Toolchain find_toolchain(Toolkit toolkit = find_toolkit());

}  // namespace launchtune
