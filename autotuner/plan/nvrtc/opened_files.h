#pragma once

#include <string>

/// The ordinary files that this process has opened to read so far, one to a line.
///
/// NVRTC has no option that lists the headers it read. So this program defines fopen and open, and
/// the library's calls come through them.
std::string opened_files();
