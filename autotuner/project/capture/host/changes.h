#pragma once

// What a launch did to an output, read from the capture's files. A large one is sampled.

#include "project/capture/host/snapshot.h"

namespace launchtune {

/// The output's own, or the default for its type.
Tolerance tolerance_of(const Region& output);

/// How many values the launch changed by more than the tolerance.
std::uint64_t visible_changes(const fs::path& folder, const Region& output);

/// The power of ten of the median magnitude among the changed values, or among all if none changed.
/// Zeros do not count.
double typical_magnitude(const fs::path& folder, const Region& output);

/// Whether the changed values are all of an ordinary size if they are read as this floating type.
bool looks_like(Scalar scalar, const fs::path& folder, const Region& output);

/// `replayed` is what a launch left in the output after it was poisoned. If that is the captured
/// result, with poison only where the program's launch changed nothing, this writes the result with
/// that poison to `merged`.
bool merge_unwritten(const fs::path& folder, const Region& output, const fs::path& replayed,
                     const fs::path& merged);

}  // namespace launchtune
