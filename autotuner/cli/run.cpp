#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

struct RunFlags : RunOptions {
  View view;
};

int run_command(const RunFlags& flags) {
  const RunResult result = run_sweeps(flags, Console(flags.sweep.quiet).feedback());
  if (result.was_finished) {
    print_report(result.run, flags.view);
    print_note(printable(fmt::format("the run of {} in {} is finished, so nothing was timed",
                                     result.run.started, result.folder.string())));
    return exit_status_for(result.run);
  }

  try {
    show_saved_run(result, flags.view);
  } catch (const InputError&) {
    throw;  // it will come again until the user changes something
  } catch (const std::exception&) {
    print_note(
        printable(fmt::format("to finish this run, repeat the command with `--resume --out {}`{}",
                              result.folder.string(), flags.force ? " and no --force" : "")));
    throw;
  }
  return exit_status_for(result.run);
}

}  // namespace

void add_run_command(CommandLine& line) {
  auto [command, flags] = line.add(
      "run", "Time every configuration on the GPU, check its output, and rank them", run_command);
  add_sweep_options(command, flags.sweep);
  command
      .add_flag("--resume", flags.resume, "Finish the run in --out, or the newest unfinished one")
      ->excludes(add_folder_options(command, flags.out, flags.force));
  add_shard_option(command, flags.shard);
  add_measure_options(command, flags);
  add_view_options(command, flags.view);
  command.footer(
      std::string("Example: launchtune run configs/quickstart.yaml --out first-run\n"
                  "Ctrl-C keeps the finished rows, and --resume continues from them.\n") +
      kExitStatuses);
}

}  // namespace launchtune
