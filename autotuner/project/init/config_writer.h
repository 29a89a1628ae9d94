#pragma once

#include <string>
#include <vector>

#include "project/init/inspection.h"
#include "project/init/yaml_text.h"

namespace launchtune {

/// A commented config. What cannot be known is kPlaceholder, and each guess has a comment that
/// begins "check".
std::string write_config(const ConfigHead& head, const std::vector<FoundKernel>& kernels,
                         bool file_has_several, const fs::path& config);

}  // namespace launchtune
