#include "app/archive.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>

#include "base/process.h"
#include "base/text.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

/// A thousand whole sweeps would take gigabytes, and a history follows only these rows.
void keep_named_rows(Sweep& sweep) {
  std::vector<std::size_t*> names{&sweep.baseline};
  if (sweep.shipped) names.push_back(&sweep.shipped->row);
  if (sweep.verdict) {
    names.push_back(&sweep.verdict->best);
    names.push_back(&sweep.verdict->fastest);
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
  sweep.other_caches.clear();
  sweep.diagnoses.clear();
  sweep.timelines.clear();
}

struct Loaded {
  std::optional<Run> run;
  std::string why_skipped;
  std::string started_if_stopped;
};

Loaded load_for_history(const fs::path& path) {
  try {
    Run run = load_run(path);
    if (!run.complete)
      return {{}, path.string() + ": this run was stopped before its end", run.started};
    if (run.kind == RunKind::plan) return {{}, path.string() + ": a plan has no times"};
    std::ranges::for_each(run.sweeps, keep_named_rows);
    return {std::move(run)};
  } catch (const InputError& error) {
    return {{}, error.what()};
  }
}

std::vector<Loaded> load_all(const std::vector<fs::path>& paths) {
  constexpr unsigned kMostThreads = 4;  // each holds a whole run
  std::vector<Loaded> all(paths.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < paths.size(); i = next++) all[i] = load_for_history(paths[i]);
  };
  std::vector<std::future<void>> threads(std::min(allowed_cores(), kMostThreads));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  return all;
}

}  // namespace

Archive read_archive(const fs::path& folder) {
  Archive archive;
  const std::vector<fs::path> paths = find_runs(folder, archive.skipped);
  std::vector<Loaded> loaded = load_all(paths);

  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!loaded[i].run) {
      archive.skipped.push_back(printable(loaded[i].why_skipped));
      archive.last_stopped = std::max(archive.last_stopped, loaded[i].started_if_stopped);
      continue;
    }
    fs::path name = paths[i].lexically_relative(folder);
    if (name.filename() == "run.json" && name.has_parent_path()) name = name.parent_path();
    archive.runs.push_back({name, std::move(*loaded[i].run)});
  }
  std::ranges::stable_sort(archive.runs, {}, [](const DatedRun& each) -> const std::string& {
    return each.run.started;
  });
  return archive;
}

}  // namespace launchtune
