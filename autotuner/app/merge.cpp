#include "results/analysis/merge.h"

#include "base/text.h"
#include "cli/console.h"
#include "app/run_folder.h"
#include "app/setup.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

/// A folder stands for the runs under it. A shard that was killed has left none, and shows up as missing.
std::vector<fs::path> shard_files(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  if (fs::exists(path / "run.json", ignored)) return {path / "run.json"};
  std::vector<std::string> unreadable;
  std::vector<fs::path> files = find_runs(path, unreadable);
  for (const std::string& each : unreadable) print_note("cannot read " + each);
  return files;
}

}  // namespace

int merge_command(const MergeOptions& options) {
  std::vector<ShardFile> shards;
  for (const fs::path& path : options.shards) {
    for (const fs::path& file : shard_files(path)) shards.push_back({file, load_run(file)});
  }
  if (shards.empty()) {
    throw InputError(Location::of_file(options.shards[0]), "every shard is missing: there is no run.json here",
                     "Look at the shards' logs, and finish them with --resume.");
  }
  const Run run = merge_shards(std::move(shards));
  const RunFolder folder(options.out, options.force ? Existing::replace : Existing::refuse);
  save_and_show(run, folder, options.top);
  return exit_status_for(run, run.kind == RunKind::plan ? Status::planned : Status::ok);
}

}  // namespace launchtune
