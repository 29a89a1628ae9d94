#pragma once

// The part of a build's own nvcc command that decides a kernel's code.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/code_target.h"
#include "plan/spec/compile_database.h"

namespace launchtune {

/// With no output, architecture or warning among them, and none of the flags that an earlier export
/// added.
struct ProjectFlags {
  fs::path nvcc;
  std::vector<std::string> flags;
  std::vector<fs::path> includes;
  std::vector<fs::path> system_includes;
  std::vector<fs::path> pre_includes;
  std::vector<std::pair<std::string, std::string>> defines;
  std::optional<std::string> cap;
  std::vector<CodeTarget> targets;  ///< Those that it has machine code for.
  bool is_all_major = false;        ///< It also has sm_80, sm_90 and so on.
  std::vector<std::string> warnings;
  std::vector<fs::path> links;  ///< The other files on the command line.

  bool operator==(const ProjectFlags&) const = default;

  /// The one whose code a GPU of this architecture runs, if the flags tell.
  [[nodiscard]] std::optional<CodeTarget> target_for(int architecture) const;
};

struct ProjectBuild {
  fs::path folder;  ///< Where the build runs the compiler.
  ProjectFlags flags;
  std::string target;
  /// With relocatable device code: what the build makes of its other sources, those of the same
  /// target first.
  std::vector<fs::path> objects;
};

/// Whether these flags, as launchtune spells them, ask for relocatable device code.
bool is_relocatable(const std::vector<std::string>& flags);

/// How a database builds a source. Throws InputError at `where`.
ProjectBuild find_project_build(CompileDatabases& databases, const fs::path& database,
                                const fs::path& source, const std::string& target,
                                const Location& where);

/// Sorts the flags of the commands for one source. Where they differ, `target` chooses one by its
/// output's path. Throws InputError at `where` for what cannot be built as the project builds it.
ProjectBuild choose_build(const std::vector<BuildCommand>& commands, const std::string& target,
                          const Location& where);

}  // namespace launchtune
