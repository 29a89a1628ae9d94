#include "app/tune_folder.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/run_folder.h"
#include "project/program/swap_code.h"
#include "results/json/tuning_json.h"

namespace launchtune {

TuneFolder::TuneFolder(fs::path path, bool replace)
    : path_(path.empty() ? make_dated_folder(kDefaultRunsFolder, "tune-") : std::move(path)) {
  const Location where = Location::of_file(path_);
  std::error_code error;
  if (fs::exists(path_, error) && !fs::is_directory(path_, error))
    throw InputError(where, "--out names a file", "Give a folder.");
  if (fs::create_directories(path_, error); error) {
    throw EnvironmentError(fmt::format("cannot write to {}: {}", path_.string(), error.message()),
                           "Name a folder that you can write to with --out.");
  }
  const bool is_empty = fs::is_empty(path_);
  lock_.emplace(path_);
  if (is_empty) return;
  if (!fs::exists(path_ / kTuningFile)) {
    throw InputError(where, "this folder has other files, and no tuning",
                     "Give --out a new or empty folder.");
  }
  if (!replace) throw already_there(path_ / kTuningFile);
  load_tuning(path_);  // a file of that name may be another tool's
  for (const fs::path& part : {configs(), sweeps(), checks(), exported(), report(),
                               path_ / kCodeFolder, path_ / kLogFolder, path_ / "run.json"})
    fs::remove_all(part);
}

void TuneFolder::save(const Tuning& tuning) const {
  write_file(path_ / kTuningFile, to_json(tuning), Durability::lasting);
}

}  // namespace launchtune
