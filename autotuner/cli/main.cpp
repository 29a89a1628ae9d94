#include <algorithm>
#include <cstdio>

#include "base/signals.h"
#include "base/word_list.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace launchtune {
namespace {

/// In the order of the help.
constexpr std::array kCommands{add_tune_command,    add_apply_command,     add_init_command,
                               add_capture_command, add_run_command,       add_plan_command,
                               add_report_command,  add_export_command,    add_bench_command,
                               add_compare_command, add_history_command,   add_submit_command,
                               add_merge_command,   add_occupancy_command, add_doctor_command,
                               add_schema_command,  add_completion_command};

/// Cuts off what follows `--` in the commands that pass it on to another program.
std::vector<std::string> take_after_dashes(int& argc, char** argv) {
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (!is_one_of(command, "tune apply capture submit")) return {};
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  argc = static_cast<int>(dashes - argv);
  return {dashes == end ? end : dashes + 1, end};
}

/// CLI11 would read 072 as octal. Its integer options are those whose type it names INT or UINT,
/// and those that this program names N.
void read_integers_as_decimal(CLI::App& app) {
  const auto without_zeros = [](std::string text) {
    while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.erase(0, 1);
    return text;
  };
  for (CLI::App* command : app.get_subcommands({})) {
    for (CLI::Option* option : command->get_options()) {
      if (is_one_of(split(option->get_type_name(), ':')[0], "INT UINT N"))
        option->transform(without_zeros);
    }
  }
}

int dispatch(int argc, char** argv) {
  CommandLine line;
  line.after_dashes = take_after_dashes(argc, argv);
  CLI::App& app = line.app;
  app.name("launchtune");
  app.description(
      "Finds the best block size and register cap for CUDA kernels, and where occupancy stops "
      "helping.");
  app.set_version_flag("--version", "launchtune " LAUNCHTUNE_VERSION);
  app.require_subcommand(0, 1);
  app.footer(kExitStatuses);
  for (const auto add_command : kCommands) add_command(line);
  read_integers_as_decimal(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFine : kBadInput;
  }
  if (line.chosen) return line.chosen();
  std::fputs(app.help().c_str(), stderr);
  return kBadInput;
}

}  // namespace
}  // namespace launchtune

int main(int argc, char** argv) {
  using namespace launchtune;
  survive_file_size_limit();
  try {
    return dispatch(argc, argv);
  } catch (const Interrupted&) {
    print_note("interrupted");
    return kSignalled + stop_signal();
  } catch (const InputError& error) {
    print_error(error);
    return kBadInput;
  } catch (const Error& error) {
    print_error(error);
    return kBadEnvironment;
  } catch (const std::exception& error) {
    print_error(
        {error.what(),
         "Check the disk, the memory and the permissions; `launchtune doctor` checks the rest."});
    return kBadEnvironment;
  }
}
