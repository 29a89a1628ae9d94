#pragma once

#include "base/files.h"
#include "results/tuning.h"

namespace launchtune {

constexpr const char* kTuningFile = "tune.json";
/// Beside it, the run that has all its sweeps.
constexpr const char* kSweepsFolder = "sweeps";

std::string to_json(const Tuning& tuning);

/// The folder, if the path names a tuning's folder or its tune.json.
std::optional<fs::path> tuning_folder(const fs::path& path);

/// Reads the tune.json in a folder. Throws InputError.
Tuning load_tuning(const fs::path& folder);

/// The same, and it also throws if the tuning was not finished.
Tuning load_finished_tuning(const fs::path& folder);

}  // namespace launchtune
