#pragma once

// capture.json, which vouches for the files in a capture's folder. docs/capture.md describes it.

#include <string>
#include <vector>

#include "base/files.h"

namespace launchtune {

constexpr int kCaptureFormat = 1;
constexpr const char* kManifestFile = "capture.json";

struct Manifest {
  std::string kernel;  ///< Its symbol.
  std::size_t launch = 1;
  std::string gpu;
  std::vector<std::string> warnings;  ///< Every run of the capture repeats them.
  std::string why_one_block;          ///< What was tried, if no rule lets the block vary.
};

/// Writes the manifest, with the size and the checksum of every other file in the folder.
void seal_capture(const fs::path& folder, const Manifest& manifest);

/// Reads the manifest, and every file that it lists. Throws InputError at `where` if one is not as
/// it was written.
Manifest verify_capture(const fs::path& folder, const Location& where);

}  // namespace launchtune
