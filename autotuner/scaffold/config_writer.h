#pragma once

#include <string>
#include <vector>

#include "scaffold/inspection.h"

namespace launchtune {

/// How the source was compiled. Its paths are as the config should give them.
struct ConfigHead {
  std::string source;
  std::string database;
  std::string target;
  std::vector<std::string> includes;
  std::vector<std::string> defines;
};

/// A commented config. What cannot be known is kPlaceholder, and each guess has a comment that begins "check".
std::string write_config(const ConfigHead& head, const std::vector<FoundKernel>& kernels);

}  // namespace launchtune
