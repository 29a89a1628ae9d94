#pragma once

#include "plan/compile/compiler.h"
#include "project/capture/host/arguments.h"
#include "project/capture/host/launch_rule.h"
#include "project/init/yaml_text.h"

namespace launchtune {

/// How a config compiles the kernel, from its source or from the captured PTX. Paths are as the
/// user gave them.
struct DraftSource {
  ConfigHead head;  ///< Beside PTX, only its source counts, which may be empty.
  std::string entry;
  std::optional<int> cap;
  bool is_ptx = false;
  const char* cap_axis = nullptr;  ///< The key that is swept, if any can be.
  bool same_code = false;          ///< As the program ran.
  int registers = 0;
  std::vector<Variable> variables;
  Unit unit;
  bool follows_macros = false;  ///< Whether a rule may set its macros and template arguments.
};

/// All that goes into a capture's config.
struct Draft {
  std::string name;
  Snapshot snapshot;
  std::vector<Argument> arguments;
  std::optional<DraftSource> source;
  std::vector<Dim3> blocks;  ///< Empty for `auto`.
  /// If there are any, only their caps and waves are swept.
  std::vector<Configuration> only;
  std::vector<std::string> warnings;
  LaunchRule rule = grid_rules(snapshot.launch)[0];
};

/// The text for a config at this path. `sealed` names the capture's folder once it has a manifest;
/// without it, the config reads the snapshot's.
std::string config_text(const Draft& draft, const fs::path& config, const fs::path& sealed = {});

}  // namespace launchtune
