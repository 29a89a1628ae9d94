#pragma once

#include "base/files.h"
#include "results/tuning.h"

namespace launchtune {

constexpr const char* kTuningFile = "tune.json";

std::string to_json(const Tuning& tuning);

/// Reads the tune.json in a folder. Throws InputError.
Tuning load_tuning(const fs::path& folder);

}  // namespace launchtune
