#include "app/merge.h"

#include "results/analysis/merge.h"

#include "base/text.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

/// A folder stands for the runs under it. A shard that was killed has left none, and shows up as
/// missing.
std::vector<fs::path> shard_files(const fs::path& path, const Feedback& feedback) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  if (fs::exists(path / "run.json", ignored)) return {path / "run.json"};
  std::vector<std::string> unreadable;
  std::vector<fs::path> files = find_runs(path, unreadable);
  for (const std::string& each : unreadable) feedback.notice("cannot read " + each);
  return files;
}

}  // namespace

SavedRun merge_stored(const MergeOptions& options, const Feedback& feedback) {
  std::vector<ShardFile> shards;
  for (const fs::path& path : options.shards) {
    for (const fs::path& file : shard_files(path, feedback))
      shards.push_back({file, load_run(file)});
  }
  if (shards.empty()) {
    throw InputError(Location::of_file(options.shards[0]),
                     "every shard is missing: there is no run.json here",
                     "Look at the shards' logs, and finish them with --resume.");
  }
  Run run = merge_shards(std::move(shards));
  return save_run(std::move(run), RunFolder(options.out, replace_if(options.force)));
}

}  // namespace launchtune
