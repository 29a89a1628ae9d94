#pragma once

// The files of an export. Each is a pure function of what was chosen.

#include <string>
#include <vector>

#include "project/export/choice.h"

namespace launchtune {

struct Export {
  std::string name;  ///< An identifier. It names the files, the namespace and the CMake function.
  fs::path folder;   ///< Absolute. The files reach the sources from here by relative paths.
  const std::vector<Subject>& subjects;
  const Shipment& shipment;  ///< Empty for baselines alone.

  /// The macro that tells the header which architecture's flags the build has.
  [[nodiscard]] std::string arch_macro() const;
};

/// NAME.h: the launches.
std::string to_header(const Export& what);
/// NAME.cmake: the function that applies the flags.
std::string to_cmake(const Export& what);
/// NAME_macros.h: the macros, which that function has nvcc include.
std::string to_macros_header(const Export& what);
/// NAME.json: the same for any other build system.
std::string to_export_json(const Export& what);
/// What was chosen, in words.
std::string to_summary(const Shipment& shipment);

/// Text that the header leaves in a program. It begins every one of the kernel's `launch_mark`s.
std::string kernel_mark(const Subject& subject);
/// Text that the header leaves in a program only if it gives this launch.
std::string launch_mark(const Subject& subject, const Pick& pick);

}  // namespace launchtune
