#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>

namespace launchtune {

/// The program's parser, to which each command adds itself.
struct CommandLine {
  CLI::App app;
  /// What follows `--` in a command that passes it on to another program. The parser does not see
  /// it.
  std::vector<std::string> after_dashes;
  /// Set by parsing. It returns the exit status, or throws an Error that main turns into one.
  std::function<int()> chosen;

  /// Adds a command, and returns it with the flags that its options fill in and `run` is given.
  template <class Flags>
  std::pair<CLI::App&, Flags&> add(const char* name, const char* summary,
                                   int (*run)(const Flags&)) {
    const auto flags = std::make_shared<Flags>();
    CLI::App& command = *app.add_subcommand(name, summary);
    command.callback([this, flags, run] { chosen = [flags, run] { return run(*flags); }; });
    return {command, *flags};
  }
};

constexpr const char* kExitStatuses =
    "Exit status: 0 success; 1 a finding, such as a regression or a kernel with no valid "
    "configuration;\n"
    "2 bad input; 3 a problem with the machine (no GPU, no compiler, a full disk); 128 plus the "
    "signal\n"
    "when interrupted.";

// Each is in the file of its name.
void add_tune_command(CommandLine& line);
void add_apply_command(CommandLine& line);
void add_init_command(CommandLine& line);
void add_capture_command(CommandLine& line);
void add_run_command(CommandLine& line);
void add_plan_command(CommandLine& line);
void add_report_command(CommandLine& line);
void add_export_command(CommandLine& line);
void add_bench_command(CommandLine& line);
void add_compare_command(CommandLine& line);
void add_history_command(CommandLine& line);
void add_submit_command(CommandLine& line);
void add_merge_command(CommandLine& line);
void add_occupancy_command(CommandLine& line);
void add_doctor_command(CommandLine& line);
void add_schema_command(CommandLine& line);
void add_completion_command(CommandLine& line);

}  // namespace launchtune
