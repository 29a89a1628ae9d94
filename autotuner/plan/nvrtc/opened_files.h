#pragma once

#include <string>

/// The ordinary files that this process has opened with fopen so far, one to a line.
///
/// NVRTC has no option that lists the headers it read. So this program defines fopen, and the
/// library's calls come through it.
std::string opened_files();
