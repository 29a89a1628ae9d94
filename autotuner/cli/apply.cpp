#include "app/apply.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

int apply_command(const ApplyOptions& flags) {
  const ApplyResult result = apply_tuning(flags);
  return show_and_exit(result.status, result.failure, [&] {
    for (const std::string& note : result.notes) print_note(printable(note));
  });
}

}  // namespace

void add_apply_command(CommandLine& line) {
  auto [command, flags] =
      line.add("apply", "Run a program with the winners from `tune` swapped in, with no rebuild",
               apply_command);
  command.add_option("DIR", flags.folder, "The folder that `tune` wrote")
      ->required()
      ->type_name("");
  add_program(command, flags.program, line.after_dashes);
  command.footer(
      "Example: launchtune apply tuned -- ./solver mesh.dat\n"
      "A kernel whose code has changed is left alone. If the program fails, launchtune exits with "
      "its status.");
}

}  // namespace launchtune
