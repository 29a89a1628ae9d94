#pragma once

// A source file of the user's project, and how the project compiles it.

#include "base/feedback.h"
#include "plan/compile/compiler.h"
#include "plan/compile/toolkit.h"
#include "project/init/yaml_text.h"

namespace launchtune {

/// How the user's project compiles a source.
struct ProjectOptions {
  fs::path database;
  bool no_database = false;
  std::string target;
  std::vector<std::string> defines;
  std::vector<fs::path> includes;
  std::vector<std::string> nvcc_flags;  ///< Each is part of a command line.
};

struct ProjectSource {
  fs::path file;
  fs::path database;  ///< Empty if none has it.
  std::optional<ProjectBuild> build;

  [[nodiscard]] Toolkit toolkit() const {
    return find_toolkit(build ? build->flags.nvcc : fs::path());
  }
};

/// By the database that the options name, or else the nearest one that has the file. Throws
/// InputError.
ProjectSource find_build(const fs::path& file, const ProjectOptions& options,
                         const Feedback& feedback);

/// The files that define a kernel of this name, by the database that the options name, or else the
/// first that has any near the program or the working folder.
std::vector<ProjectSource> find_definitions(const std::string& kernel, const fs::path& program,
                                            const ProjectOptions& options,
                                            const Feedback& feedback);

/// What `nvcc_flags` say. Throws InputError.
ProjectFlags typed_flags(const ProjectOptions& options);

/// How a config compiles the source for this architecture, but for a cap.
ConfigHead head_for(const ProjectSource& source, const ProjectOptions& options,
                    const std::string& arch);

/// It has no cap. Throws InputError.
Unit make_unit(const ProjectSource& source, const ProjectOptions& options, const std::string& arch);

}  // namespace launchtune
