#include "app/archive.h"

#include <algorithm>

#include "base/text.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

void skip(const fs::path& path, const std::string& why, std::vector<std::string>& skipped) {
  skipped.push_back(printable(path.string() + ": " + why));
}

/// A thousand whole sweeps would take gigabytes, and a history follows only these rows.
void keep_named_rows(Sweep& sweep) {
  std::vector<std::size_t*> names{&sweep.baseline};
  if (sweep.shipped) names.push_back(&sweep.shipped->row);
  if (sweep.verdict) {
    names.insert(names.end(), {&sweep.verdict->best, &sweep.verdict->fastest});
    sweep.verdict->occupancy_api_row.reset();
  }

  std::vector<Row> kept;
  std::map<std::size_t, std::size_t> new_index;
  for (std::size_t* name : names) {
    const auto [place, is_new] = new_index.try_emplace(*name, kept.size());
    if (is_new) kept.emplace_back(std::move(sweep.rows[*name])).same_as.reset();
    *name = place->second;
  }
  sweep.rows = std::move(kept);
  sweep.origin.reset();
  sweep.audit.reset();
  sweep.challenge.reset();
  sweep.ladders.clear();
  sweep.diagnoses.clear();
}

}  // namespace

std::deque<DatedRun> read_archive(const fs::path& folder, std::vector<std::string>& skipped) {
  std::deque<DatedRun> runs;
  for (const fs::path& path : find_runs(folder, skipped)) {
    try {
      Run run = load_run(path);
      if (run.kind == RunKind::plan || !run.complete) {
        skip(path, run.complete ? "a plan has no times" : "this run was stopped before its end",
             skipped);
        continue;
      }
      fs::path name = path.lexically_relative(folder);
      if (name.filename() == "run.json" && name.has_parent_path()) name = name.parent_path();
      std::ranges::for_each(run.sweeps, keep_named_rows);
      runs.push_back({name, std::move(run)});
    } catch (const InputError& error) {
      skipped.push_back(printable(error.what()));
    }
  }
  std::ranges::stable_sort(
      runs, {}, [](const DatedRun& each) -> const std::string& { return each.run.started; });
  return runs;
}

}  // namespace launchtune
