// The machine code that a bench timed, with its launch, as the run's folder keeps it. A later bench
// runs it on its own buffers. docs/run-format.md has the format.
#pragma once

#include "plan/sweep_plan.h"

namespace launchtune {

struct StoredCode {
  std::string arch;
  Module module;
  Launch launch;
  /// Each buffer's name, type, access and address. Two launches with the same list can share them.
  std::vector<std::string> buffers;
  /// For a registration, which makes the arguments anew in each worker: all that they follow from.
  std::string registration;
};

/// The row must have been compiled.
StoredCode code_of(const SweepPlan& plan, std::size_t row, const std::string& arch);

/// A hash of all of it, which names its files.
std::string name_of(const StoredCode& code);

/// Writes these into a run's folder. With `replace`, it removes those of the run that was there.
void save_codes(const std::vector<StoredCode>& codes, const fs::path& run_folder, bool replace);

/// Throws InputError if its files are missing, or are not those that were saved.
StoredCode load_code(const std::string& name, const fs::path& run_folder);

/// Why `earlier` cannot run on the buffers of `own`, or "".
std::string why_unshared(const StoredCode& earlier, const StoredCode& own,
                         const BufferSet& buffer_set);

}  // namespace launchtune
