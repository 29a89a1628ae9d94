#include "cli/options.h"

namespace launchtune {

void add_kernel_option(CLI::App& command, std::vector<std::string>& kernels) {
  add_repeated(command, "--kernel", kernels, "NAME", "Only this kernel; may be repeated");
}

void add_sweep_options(CLI::App& command, SweepOptions& options) {
  command.add_option("CONFIG", options.configs, "YAML files that describe the kernels")->required()->type_name("FILE");
  add_kernel_option(command, options.kernels);
  command.add_option("--database", options.database, "The compile database for every kernel, over the config's")
      ->type_name("FILE");
  command.add_option("--library", options.library, "The registrations' library for every kernel, over the config's")
      ->type_name("FILE");
  command.add_option("-j,--jobs", options.jobs, "Compilers to run at once (default: all allowed cores)")
      ->check(CLI::Range(1, 1024));
  command.add_flag("--no-cache", options.no_cache, "Neither read nor write the compile cache");
  command.add_flag("-q,--quiet", options.quiet, "Show no progress");
}

void add_budget_option(CLI::App& command, SweepOptions& options) {
  command
      .add_option(
          "--budget", options.budget,
          "Search instead of measuring all: a time for the run, such as 60s, or evaluations for each sweep, or none")
      ->type_name("AMOUNT");
}

void add_project_options(CLI::App& command, ProjectOptions& options) {
  CLI::Option* database =
      command
          .add_option("--database", options.database, "compile_commands.json (default: the nearest that has the file)")
          ->type_name("FILE");
  command.add_flag("--no-database", options.no_database, "Look for no compile database")->excludes(database);
  command.add_option("--target", options.target, "The CMake target, if several compile the file")->type_name("NAME");
  add_repeated(command, "-D", options.defines, "NAME[=VALUE]", "Compile with this macro");
  add_repeated(command, "-I", options.includes, "DIR", "Compile with this include folder");
}

void add_top_option(CLI::App& command, std::size_t& top) {
  command.add_option("--top", top, "Rows to show for each sweep; 0 for all")
      ->capture_default_str()
      ->check(CLI::Range(0, 1'000'000'000).description(""));
}

CLI::Option* add_folder_options(CLI::App& command, std::filesystem::path& out, bool& force) {
  command.add_option("-o,--out", out, "Folder for run.json and the reports (default: a new one in launchtune-runs/)")
      ->type_name("DIR");
  return command.add_flag("--force", force, "Replace a run that is already in the folder");
}

void add_measure_options(CLI::App& command, RunOptions& options) {
  add_budget_option(command, options.sweep);
  command.add_option("--strategy", options.sweep.strategy, "Under a budget; `random` is a control (default: model)")
      ->check(CLI::IsMember({"model", "random"}));
  command.add_option("--seed", options.sweep.seed, "For the search (default: 1)")->type_name("N");
  command
      .add_option("--devices", options.devices,
                  "`all`, or such as 0,2 within CUDA_VISIBLE_DEVICES (default: the first)")
      ->type_name("LIST");
  command.add_option("--counters", options.counters, "Read achieved occupancy if possible, never, or fail without it")
      ->capture_default_str()
      ->check(CLI::IsMember({"auto", "off", "required"}));
  command.add_option("--audit", options.audit, "Test the winner further: as needed, at any cost, or not at all")
      ->capture_default_str()
      ->check(CLI::IsMember({"auto", "full", "off"}));
  command
      .add_option("--ladder", options.ladder,
                  "The occupancy ladder: within a fifth more time, whole, or not at all (default: auto)")
      ->check(CLI::IsMember({"auto", "full", "off"}));
  CLI::Option* metric = add_repeated(command, "--metric", options.metrics, "NAME",
                                     "Also read this CUPTI metric for the diagnosed rows; may be repeated");
  command.add_flag("--no-diagnosis", options.no_diagnosis, "Do not look for causes")->excludes(metric);
}

}  // namespace launchtune
