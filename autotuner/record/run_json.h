#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "record/run.h"

namespace launchtune {

/// The text of run.json, with one line for each row.
std::string to_json(const Run& run);

/// Reads what to_json wrote. Anything else is an InputError at `where`.
Run parse_run(std::string_view text, const Location& where);

/// Reads a run.json, or the one in a run's folder.
Run load_run(const fs::path& path);

}  // namespace launchtune
