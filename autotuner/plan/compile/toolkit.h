#pragma once

// Where a CUDA toolkit keeps its parts. An installed launchtune may run beside another toolkit than
// it was built with.

#include <string>
#include <vector>

#include "base/files.h"

namespace launchtune {

/// The major version of CUDA that launchtune was built for.
int cuda_major_version();

struct Toolkit {
  fs::path nvcc;  ///< Empty if there is none.
  fs::path include;
  std::vector<fs::path> library_folders;  ///< Those with NVRTC and CUPTI.

  /// compute-sanitizer: the one beside nvcc, or else the first in PATH. Empty if there is none.
  [[nodiscard]] fs::path sanitizer() const;
  /// The settings with which a helper program finds the libraries.
  [[nodiscard]] std::vector<std::string> environment() const;
};

/// nvcc is the one in CUDACXX, else `preferred` if it exists, else the one that launchtune was
/// built with, else the first in PATH, CUDA_HOME, CUDA_PATH or /usr/local/cuda.
Toolkit find_toolkit(const fs::path& preferred = {});

}  // namespace launchtune
