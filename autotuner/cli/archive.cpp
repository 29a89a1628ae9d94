#include "cli/archive.h"

#include <algorithm>

#include "base/text.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

void skip(const fs::path& path, const std::string& why, std::vector<std::string>& skipped) {
  skipped.push_back(printable(path.string() + ": " + why));
}

}  // namespace

std::deque<DatedRun> read_archive(const fs::path& folder, std::vector<std::string>& skipped) {
  std::deque<DatedRun> runs;
  for (const fs::path& path : find_runs(folder, skipped)) {
    try {
      Run run = load_outline(path);
      if (run.kind == RunKind::plan || !run.complete) {
        skip(path, run.complete ? "a plan has no times" : "this run was stopped before its end", skipped);
        continue;
      }
      fs::path name = path.lexically_relative(folder);
      if (name.filename() == "run.json" && name.has_parent_path()) name = name.parent_path();
      runs.push_back({name, std::move(run)});
    } catch (const InputError& error) {
      skipped.push_back(printable(error.what()));
    }
  }
  std::ranges::stable_sort(runs, {}, [](const DatedRun& each) -> const std::string& { return each.run.started; });
  return runs;
}

}  // namespace launchtune
