#pragma once

// What is done to a buffer's contents on the host, a piece at a time. Only `capture` needs it.

#include <string>

#include "gpu/worker/buffers.h"

namespace launchtune {

/// Flips the lowest bit of each 8-byte word that is no pointer into the buffers. Numbers and
/// indices hardly change.
void nudge(const LiveBuffer& buffer, const Buffers& all, CUstream stream);

/// Whether the buffer holds exactly what `nudge` makes of its pristine contents.
bool is_still_nudged(const LiveBuffer& buffer, const Buffers& all, CUstream stream);

/// Throws EnvironmentError if the file cannot be written.
void write_contents(const LiveBuffer& buffer, const std::string& path, CUstream stream);

}  // namespace launchtune
