#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace launchtune {

/// Those of a project's objects that define what these relocatable cubins use and lack, and what
/// those use in turn. Where several define a symbol, the first counts.
std::vector<fs::path> needed_objects(const std::vector<std::string>& cubins,
                                     const std::vector<fs::path>& objects);

}  // namespace launchtune
