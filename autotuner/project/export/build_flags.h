#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// What a build must add to its own flags for a source to get a row's code.
struct BuildFlags {
  std::vector<std::string> options;  ///< The cap and the config's own flags.
  std::map<std::string, std::string> macros;

  /// As nvcc's arguments, for reading. Only plain macro values survive nvcc's own command line.
  [[nodiscard]] std::vector<std::string> words() const;
  auto operator<=>(const BuildFlags&) const =
      default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it
};

/// Leaves out the architecture, the include folders, forced includes and what came from the
/// project's compile database.
BuildFlags added_flags(const Sweep& sweep, const Row& row);

/// Throws InputError if a flag or a macro could break out of its place in a generated file.
void check_exportable(const BuildFlags& flags, const std::string& kernel);

}  // namespace launchtune
