#pragma once

#include "project/capture/host/arguments.h"
#include "project/init/yaml_text.h"

namespace launchtune {

/// How a config compiles the kernel from its source. Paths are as the user gave them.
struct DraftSource {
  ConfigHead head;
  std::string entry;
  std::optional<int> cap;
  std::string other_code;  ///< A warning, if it does not compile to the program's own code.
};

/// All that goes into a capture's config.
struct Draft {
  std::string name;
  Snapshot snapshot;
  std::vector<Argument> arguments;
  std::optional<DraftSource> source;
  std::vector<Dim3> blocks;  ///< Empty for `auto`.
  std::vector<std::string> warnings;
};

/// The text for a config at this path. `sealed` names the capture's folder once it has a manifest;
/// without it, the config reads the snapshot's.
std::string config_text(const Draft& draft, const fs::path& config, const fs::path& sealed = {});

}  // namespace launchtune
