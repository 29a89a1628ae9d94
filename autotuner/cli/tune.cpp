#include "app/tune.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "results/report/tuning.h"

namespace launchtune {
namespace {

int tune_command(const TuneOptions& flags) {
  const TuneResult result = tune_program(flags, Console(flags.quiet).feedback());
  print_result(to_text_report(result.tuning, result.folder.string()));
  print_note(printable(fmt::format("the report is {}. The folder holds the program's data",
                                   (result.folder / "report.html").string())));
  return kFine;
}

}  // namespace

void add_tune_command(CommandLine& line) {
  auto [command, flags] =
      line.add("tune", "Tune all of a program's costly kernels, and prove the gain in the program",
               tune_command);
  add_program(command, flags.program, line.after_dashes);
  command
      .add_option("-o,--out", flags.out,
                  "The folder for the result (default: a new one in launchtune-runs/)")
      ->type_name("DIR");
  command.add_flag("--force", flags.force, "Replace a tuning that is already in the folder");
  add_repeated(command, "--kernel", flags.kernels, "NAME",
               "Only this kernel; * stands for any text; may be repeated (default: those that take "
               "95% of the GPU time)");
  command
      .add_option("--check", flags.check,
                  "Your test of the result. It runs after each run, with the program's output on "
                  "its standard input, and must exit 0")
      ->type_name("COMMAND");
  command
      .add_option("--budget", flags.budget,
                  "About how long to work, beyond the program's own runs, or none")
      ->type_name("TIME")
      ->capture_default_str();
  add_device_options(command, flags.devices, flags.allow_mps);
  command
      .add_option("--max-size", flags.max_size,
                  "The most disk space for all captures together (default: 16GiB)")
      ->type_name("BYTES")
      ->transform(CLI::AsSizeValue(false).description(""));
  add_repeated(command, "--source", flags.sources, "PATH",
               "A source file or folder, for the patch; may be repeated (default: the working "
               "folder and the program's)");
  add_project_options(command, flags.project);
  command.add_flag("-q,--quiet", flags.quiet, "Show no progress");
  command.footer(
      "Example: launchtune tune --out tuned -- ./solver mesh.dat\n"
      "The program is run nine times or more, and must do the same each time.");
}

}  // namespace launchtune
