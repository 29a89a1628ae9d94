// Where a program's source defines and launches its kernels, by their names.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace launchtune {

struct KernelPlaces {
  fs::path file;           ///< Empty if no file defines it, or several do.
  std::string definition;  ///< Such as "solver.cu:40".
  std::vector<std::string> launches;
};

/// The C++ and CUDA files in some folders, the least deep first, up to a limit.
class SourceTree {
 public:
  /// Each root is a file or a folder.
  explicit SourceTree(const std::vector<fs::path>& roots);

  /// `known` are files that the build or its debug information names. One of them that defines the
  /// kernel goes before the tree's.
  [[nodiscard]] KernelPlaces places_of(const std::string& symbol,
                                       const std::vector<fs::path>& known) const;

 private:
  std::vector<std::pair<fs::path, std::string>> files_;
};

}  // namespace launchtune
