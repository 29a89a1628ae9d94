#include "app/merge.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

struct MergeFlags : MergeOptions {
  View view;
};

int merge_command(const MergeFlags& flags) {
  const SavedRun merged = merge_stored(flags, Console().feedback());
  show_saved_run(merged, flags.view);
  return exit_status_for(merged.run);
}

}  // namespace

void add_merge_command(CommandLine& line) {
  auto [command, flags] =
      line.add("merge", "Join the shards of a run or a plan; needs no GPU", merge_command);
  command.add_option("SHARD", flags.shards, "Shards, or a folder that holds them")
      ->required()
      ->type_name("PATH");
  add_folder_options(command, flags.out, flags.force);
  add_view_options(command, flags.view);
  command.footer(
      "Example: launchtune merge part-1 part-2 --out whole\nExits 2 if a shard is missing or "
      "duplicated.");
}

}  // namespace launchtune
