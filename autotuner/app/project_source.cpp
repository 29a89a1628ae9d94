#include "app/project_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/source_options.h"
#include "base/text.h"

namespace launchtune {
namespace {

/// The compile databases in the folders above a source and in their build folders, the nearest
/// first.
std::vector<fs::path> databases_near(const fs::path& source) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (fs::path above = fs::weakly_canonical(fs::absolute(source)); above.has_relative_path();) {
    above = above.parent_path();
    std::vector<fs::path> folders;
    for (const fs::directory_entry& entry : fs::directory_iterator(above, ignored)) {
      if (contains(entry.path().filename().string(), "build")) folders.push_back(entry.path());
    }
    std::ranges::sort(folders);
    folders.push_back(above);
    for (const fs::path& folder : folders) {
      if (fs::is_regular_file(folder / "compile_commands.json", ignored))
        found.push_back(folder / "compile_commands.json");
    }
    if (fs::exists(above / ".git", ignored)) break;
  }
  return found;
}

/// What these flags build for a GPU of this architecture.
std::string arch_built_by(const ProjectFlags& flags, const std::string& arch) {
  const std::optional<CodeTarget> gpu = CodeTarget::parse(arch);
  const auto built = gpu && gpu->suffix == 0 ? flags.target_for(gpu->number) : std::nullopt;
  return built ? built->name() : arch;
}

void note_left_out(const fs::path& database, const InputError& error, const Feedback& feedback) {
  feedback.notice(
      printable(fmt::format("left out the flags of {}: {}. {}", fs::proximate(database).string(),
                            error.what(), error.remedy())));
}

std::vector<ProjectSource> definitions_in(const fs::path& database, const std::string& kernel,
                                          const std::string& target) {
  CompileDatabases databases;
  std::vector<ProjectSource> found;
  for (const fs::path& file : databases.sources_in(database, {})) {
    try {
      const ProjectBuild build =
          choose_build(databases.commands_for(database, file, {}), target, {});
      if (scan_source(file, build.flags.includes, {}, build.flags.pre_includes)
              .kernels.contains(kernel))
        found.push_back(
            {file, database, find_project_build(databases, database, file, target, {})});
    } catch (const InputError&) {
      continue;  // it is not compiled by nvcc, or not for this target
    }
  }
  return found;
}

}  // namespace

ProjectSource find_build(const fs::path& file, const ProjectOptions& options,
                         const Feedback& feedback) {
  const Location where = Location::of_file(file);
  CompileDatabases databases;
  if (!options.database.empty())
    return {file, options.database,
            find_project_build(databases, options.database, file, options.target, where)};
  for (const fs::path& near :
       options.no_database ? std::vector<fs::path>() : databases_near(file)) {
    try {
      if (!databases.has_command_for(near, file, where)) continue;  // it is another project's
      databases.commands_for(near, file, where);
    } catch (const InputError& error) {
      note_left_out(near, error, feedback);
      continue;
    }
    feedback.notice(fmt::format("taking the flags from {}; --no-database leaves them out",
                                fs::proximate(near).string()));
    return {file, fs::proximate(near),
            find_project_build(databases, near, file, options.target, where)};
  }
  return {file};
}

std::vector<ProjectSource> find_definitions(const std::string& kernel, const fs::path& program,
                                            const ProjectOptions& options,
                                            const Feedback& feedback) {
  if (!options.database.empty()) return definitions_in(options.database, kernel, options.target);
  if (options.no_database) return {};
  for (const fs::path& start : {program, fs::current_path() / "here"}) {
    for (const fs::path& database : databases_near(start)) {
      try {
        std::vector<ProjectSource> found = definitions_in(database, kernel, options.target);
        if (!found.empty()) return found;
      } catch (const InputError& error) {
        note_left_out(database, error, feedback);  // the user did not name it
      }
    }
  }
  return {};
}

ProjectFlags typed_flags(const ProjectOptions& options) {
  const Location where = Location::of_file("--nvcc-flags");
  BuildCommand command{.folder = fs::current_path(), .words = {"nvcc"}};
  for (const std::string& part : options.nvcc_flags)
    std::ranges::move(split_command(part, where), std::back_inserter(command.words));
  return choose_build({command}, "", where).flags;
}

ConfigHead head_for(const ProjectSource& source, const ProjectOptions& options,
                    const std::string& arch) {
  const ProjectFlags typed = typed_flags(options);
  ConfigHead head{source.file,     source.database, options.target,        options.includes,
                  options.defines, typed.flags,     typed.system_includes, typed.pre_includes};
  head.links = typed.links;
  head.includes.insert(head.includes.end(), typed.includes.begin(), typed.includes.end());
  for (const auto& define : typed.defines)
    head.defines.push_back(join({define.first, define.second}, "="));
  if (const std::string built = arch_built_by(typed, arch); built != arch) head.arch = built;
  return head;
}

Unit make_unit(const ProjectSource& source, const ProjectOptions& options,
               const std::string& arch) {
  Unit unit{.source = source.file, .arch = arch, .includes = options.includes};
  for (const ProjectFlags& flags :
       {source.build ? source.build->flags : ProjectFlags(), typed_flags(options)}) {
    unit.add_project(flags);
    if (const std::string built = arch_built_by(flags, arch); built != arch) unit.arch = built;
  }
  if (source.build) unit.project_objects = source.build->objects;
  unit.links = typed_flags(options).links;
  complete_unit(options.defines, unit);
  return unit;
}

}  // namespace launchtune
