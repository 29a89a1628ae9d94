#include "cli/options.h"

#include "results/json/values.h"

namespace launchtune {
namespace {

CLI::Validator row_count() { return CLI::Range(0, 1'000'000'000).description(""); }

/// An option whose value is the name of one of an enum's three values.
template <class Enum, class Target>
CLI::Option* add_mode_option(CLI::App& command, const char* name, Target& target,
                             const char* help) {
  std::vector<std::string> names;
  for (const int value : {0, 1, 2}) names.emplace_back(name_of(static_cast<Enum>(value)));
  const auto set = [&target](const std::string& word) {
    const Enum named = enum_named<Enum>(word).value();
    target = named;
  };
  return command.add_option_function<std::string>(name, set, help)->check(CLI::IsMember(names));
}

}  // namespace

void add_program(CLI::App& command, std::vector<std::string>& program,
                 const std::vector<std::string>& after_dashes) {
  program = after_dashes;
  command.add_option("PROGRAM", program, "The program and its arguments, after --")
      ->type_name("")
      ->check([](const std::string&) { return "put -- in front of the program"; }, "");
}

void add_device_options(CLI::App& command, std::string& devices, bool& allow_mps) {
  command
      .add_option("--devices", devices,
                  "The GPUs to use: `all`, or a list such as 0,2 within CUDA_VISIBLE_DEVICES "
                  "(default: the first)")
      ->type_name("LIST");
  command.add_flag("--allow-mps", allow_mps,
                   "Sweep under MPS, where a configuration that faults can end other jobs");
}

void add_kernel_option(CLI::App& command, std::vector<std::string>& kernels) {
  add_repeated(command, "--kernel", kernels, "NAME", "Only this kernel; may be repeated");
}

void add_sweep_options(CLI::App& command, SweepOptions& options) {
  command.add_option("CONFIG", options.configs, "YAML files that describe the kernels")
      ->required()
      ->type_name("FILE");
  add_kernel_option(command, options.kernels);
  command
      .add_option("--database", options.database,
                  "The compile database for every kernel, instead of the config's")
      ->type_name("FILE");
  command
      .add_option("--library", options.library,
                  "The registrations' library for every kernel, instead of the config's")
      ->type_name("FILE");
  command
      .add_option("-j,--jobs", options.jobs,
                  "How many compilers to run at once (default: all allowed cores)")
      ->check(CLI::Range(1, 1024));
  command.add_flag("--no-cache", options.no_cache, "Neither read nor write the compile cache");
  command.add_flag("-q,--quiet", options.quiet, "Show no progress");
}

void add_budget_option(CLI::App& command, SweepOptions& options) {
  command
      .add_option("--budget", options.budget,
                  "Search instead of measuring everything: a time for the whole run, such as 60s, "
                  "a number of configurations for each sweep, or none")
      ->type_name("AMOUNT");
}

void add_project_options(CLI::App& command, ProjectOptions& options) {
  CLI::Option* database = command
                              .add_option("--database", options.database,
                                          "The compile_commands.json to take flags from (default: "
                                          "the nearest that has the file)")
                              ->type_name("FILE");
  command.add_flag("--no-database", options.no_database, "Do not look for a compile database")
      ->excludes(database);
  command.add_option("--target", options.target, "The CMake target, if several compile the file")
      ->type_name("NAME");
  add_repeated(command, "-D", options.defines, "NAME[=VALUE]", "Compile with this macro");
  add_repeated(command, "-I", options.includes, "DIR", "Compile with this include folder");
  add_repeated(command, "--nvcc-flags", options.nvcc_flags, "FLAGS",
               "Compile with these flags, such as \"--use_fast_math -include config.h\"");
}

void add_top_option(CLI::App& command, std::size_t& top) {
  command.add_option("--top", top, "How many rows to show for each sweep; 0 for all")
      ->capture_default_str()
      ->check(row_count());
}

void add_view_options(CLI::App& command, View& view) {
  command.add_flag("--details", view.details, "Also show the ladders, the diagnosis and the knee");
  command
      .add_option(
          "--top", view.top,
          "How many rows to show for each sweep; 0 for all (default: 3, or 10 with --details)")
      ->check(row_count());
}

CLI::Option* add_folder_options(CLI::App& command, std::filesystem::path& out, bool& force) {
  command
      .add_option(
          "-o,--out", out,
          "The folder for run.json and the reports (default: a new one in launchtune-runs/)")
      ->type_name("DIR");
  return command.add_flag("--force", force, "Replace a run that is already in the folder");
}

void add_measure_options(CLI::App& command, RunOptions& options) {
  add_budget_option(command, options.sweep);
  command
      .add_option("--strategy", options.sweep.strategy,
                  "How to search under a budget; `random` is for comparison (default: model)")
      ->check(CLI::IsMember({"model", "random"}));
  command.add_option("--seed", options.sweep.seed, "The search's random seed (default: 1)")
      ->type_name("N");
  add_device_options(command, options.devices, options.allow_mps);
  add_mode_option<CounterMode>(
      command, "--counters", options.counters,
      "Read achieved occupancy if possible (auto), never (off), or fail without it (required)")
      ->default_str("auto");
  add_mode_option<AuditMode>(command, "--audit", options.audit,
                             "Test the winner on other data and under sanitizers: as needed "
                             "(auto), at any cost (full), or never")
      ->default_str("auto");
  add_mode_option<LadderMode>(command, "--ladder", options.measure.ladder,
                              "Time the winner at lower occupancies: within a fifth more time "
                              "(auto), at every step (full), or never (default: auto)");
  CLI::Option* metric =
      add_repeated(command, "--metric", options.measure.metrics, "NAME",
                   "Also read this CUPTI metric for the diagnosed rows; may be repeated");
  command
      .add_flag("--no-diagnosis", options.measure.no_diagnosis,
                "Do not read the counters that explain the result")
      ->excludes(metric);
}

void add_shard_option(CLI::App& command, std::string& shard) {
  command
      .add_option("--shard", shard,
                  "Only every Nth sweep, starting with the Ith; `merge` joins the shards")
      ->type_name("I/N");
}

std::array<CLI::Option*, 2> add_gate_options(CLI::App& command, CompareOptions& rules) {
  const auto allow = [&rules](const std::vector<std::string>& words) {
    rules.other_gpu = std::ranges::count(words, "gpu") > 0;
    rules.other_cache = std::ranges::count(words, "cache") > 0;
    rules.other_outputs = std::ranges::count(words, "outputs") > 0;
  };
  return {command
              .add_option_function<std::vector<std::string>>(
                  "--allow", allow, "Allow this to differ between the two runs; may be repeated")
              ->allow_extra_args(false)
              ->type_name("TEXT")
              ->check(CLI::IsMember({"gpu", "cache", "outputs"})),
          command.add_flag(
              "--strict", rules.strict,
              "Also fail on a slowdown that may be noise, a noisy run and a disturbed GPU")};
}

CLI::Option* add_threshold_option(CLI::App& command, std::vector<std::string>& thresholds) {
  return add_repeated(
      command, "--threshold", thresholds, "[KERNEL=]PERCENT",
      "The slowdown to tolerate, such as 5% or flux=8%; may be repeated (default: the "
      "config's, or 3%)");
}

}  // namespace launchtune
