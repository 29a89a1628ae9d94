#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "results/run.h"

namespace launchtune {

/// The text of run.json, with one line for each row.
std::string to_json(const Run& run);

/// Reads what to_json wrote. Anything else is an InputError at `where`.
Run parse_run(std::string_view text, const Location& where);

/// Parts of a run as run.json has them, and back. The result is empty if the text is damaged.
std::string to_json(const Sweep& sweep);
std::string to_json(const Rejection& rejection);
std::optional<Sweep> parse_stored_sweep(std::string_view text);
std::optional<Rejection> parse_rejection(std::string_view text);

/// Reads a run.json, or the one in a run's folder.
Run load_run(const fs::path& path);

/// Whether a path names a run, whole or damaged, and not a config, which may be JSON too.
bool is_stored_run(const fs::path& path);

/// Each .json file in a folder, and each run.json below it, though none under another run's folder.
std::vector<fs::path> find_runs(const fs::path& folder, std::vector<std::string>& unreadable);

}  // namespace launchtune
