#include <fmt/core.h>

#include <algorithm>

#include "base/signals.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/setup.h"
#include "cli/source_options.h"
#include "scaffold/config_writer.h"
#include "space/architecture.h"

namespace launchtune {
namespace {

/// The compile databases in the folders above a source and in their build folders, the nearest first.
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

/// Sets `database` to the one that it uses, if any.
std::optional<ProjectBuild> find_build(const InitOptions& options, fs::path& database) {
  const Location where = Location::of_file(options.source);
  CompileDatabases databases;
  database = options.database;
  if (!database.empty())
    return choose_build(databases.commands_for(database, options.source, where), options.target, where);
  for (const fs::path& near : options.no_database ? std::vector<fs::path>() : databases_near(options.source)) {
    std::vector<BuildCommand> commands;
    try {
      commands = databases.commands_for(near, options.source, where);
    } catch (const InputError&) {
      continue;  // it is another project's
    }
    database = fs::proximate(near);
    print_note(fmt::format("taking the flags from {}; --no-database leaves them out", database.string()));
    return choose_build(commands, options.target, where);
  }
  return std::nullopt;
}

void keep_named(const InitOptions& options, std::vector<FoundKernel>& kernels) {
  const Location where = Location::of_file(options.source);
  if (kernels.empty())
    throw InputError(where, "it has no kernel",
                     "Give the file that defines a __global__ function, and any macro that it needs with -D.");
  std::vector<std::string> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &FoundKernel::name);
  for (const std::string& name : options.kernels) {
    if (std::ranges::count(names, name) == 0)
      throw InputError(where, fmt::format("it has no kernel {}", quote(name)), suggest(name, names));
  }
  std::erase_if(kernels, [&](const FoundKernel& each) {
    return !options.kernels.empty() && std::ranges::count(options.kernels, each.name) == 0;
  });
}

}  // namespace

int init_command(const InitOptions& options) {
  check_regular_file(options.source, {});
  const bool to_file = options.out != "-";
  const fs::path config = options.out.empty() ? fs::path(options.source).replace_extension(".yaml") : options.out;
  std::error_code ignored;
  if (to_file && fs::equivalent(config, options.source, ignored))
    throw InputError(Location::of_file(config), "this is the source itself", "Name a YAML file with --out.");
  if (to_file && !options.force && fs::exists(config, ignored))
    throw InputError(Location::of_file(config), "this file exists",
                     "Choose another with --out, or replace it with --force.");

  fs::path database;
  const std::optional<ProjectBuild> build = find_build(options, database);
  Unit unit{.source = options.source, .arch = normal_architecture_name(options.arch), .includes = options.includes};
  limits_of_architecture(unit.arch, Location::of_file("--arch"));
  if (build) unit.add_project(build->flags);
  if (build && std::ranges::count(build->flags.flavours, unit.arch + "a") > 0) unit.arch += 'a';
  complete_unit(options.defines, unit);
  catch_stop_signals();
  BuildQueue queue = make_build_queue({}, find_toolkit(build ? build->flags.nvcc : fs::path()));
  if (!queue.toolchain().nvcc.empty()) unit.compiler = CompilerChoice::nvcc;
  std::vector<FoundKernel> kernels = inspect_source(unit, queue);
  keep_named(options, kernels);

  const auto from_config = [&](const fs::path& path) {
    return path.empty() ? "" : fs::proximate(fs::absolute(path), fs::absolute(config).parent_path()).string();
  };
  ConfigHead head{from_config(options.source), from_config(database), options.target, {}, options.defines};
  for (const fs::path& folder : options.includes) head.includes.push_back(from_config(folder));
  const std::string text = write_config(head, kernels);
  if (!to_file) {
    print_result(text);
    return kFine;
  }
  write_file(config, text, Durability::lasting);
  print_note(fmt::format("wrote {} with {}; replace each {} in it, and test it with `launchtune plan`", config.string(),
                         counted(kernels.size(), "kernel"), kPlaceholder));
  return kFine;
}

}  // namespace launchtune
