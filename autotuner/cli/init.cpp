#include <fmt/core.h>

#include "app/init.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

int init_command(const InitOptions& flags) {
  const DraftedConfig drafted = draft_config(flags, Console().feedback());
  if (drafted.file.empty()) {
    print_result(drafted.text);
    return kFine;
  }
  print_note(fmt::format("wrote {} with {}; {}test it with `launchtune plan{}`",
                         drafted.file.string(), drafted.contents,
                         contains(drafted.text, kPlaceholder)
                             ? fmt::format("replace each {} in it, and ", kPlaceholder)
                             : "",
                         drafted.is_large ? " --budget 32" : ""));
  return kFine;
}

}  // namespace

void add_init_command(CommandLine& line) {
  auto [command, flags] = line.add(
      "init", "Write a config from a source file or a T1 file; needs no GPU", init_command);
  command.add_option("FILE", flags.source, "A .cu file, or a T1 input as .json")
      ->required()
      ->type_name("");
  command
      .add_option("-o,--out", flags.out,
                  "The config to write, or - to print it (default: beside the source)")
      ->type_name("FILE");
  command.add_flag("--force", flags.force, "Replace a config that is already there");
  add_kernel_option(command, flags.kernels);
  command
      .add_option("--arch", flags.arch,
                  "The architecture to compile for while reading the argument types")
      ->capture_default_str();
  add_project_options(command, flags.project);
  command.footer("Example: launchtune init src/flux.cu --out tune.yaml");
}

}  // namespace launchtune
