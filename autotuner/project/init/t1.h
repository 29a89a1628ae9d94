#pragma once

#include <optional>

#include "base/files.h"
#include "project/init/yaml_text.h"

namespace launchtune {

struct Conversion {
  std::string config;
  std::vector<std::string> losses;  ///< What it could not carry over. The config lists them too.
  std::optional<std::size_t> configurations;
  fs::path source;
};

/// Converts a T1 input file, the autotuning community's format, for a config at this path. `head`
/// has the user's own macros and folders, and no source. Throws InputError if it is no T1 file.
Conversion convert_t1(const fs::path& file, const fs::path& config, ConfigHead head);

}  // namespace launchtune
