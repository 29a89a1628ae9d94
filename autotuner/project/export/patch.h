// The edits that no flag can make: a kernel's own register cap, and the value of a macro that the
// source defines with no guard.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "project/export/choice.h"

namespace launchtune {

struct Patch {
  std::string text;  ///< For `git apply`. Empty if the sources already have them.
  fs::path folder;   ///< Its paths start here.
  bool has_macros = false;
  std::vector<std::string> notes;
  std::vector<std::string> side_effects;  ///< Where a cap reaches kernels that were not measured.
  std::map<std::string, int> caps;        ///< Those that it has, by subject.
};

/// Against the sources as they are now.
Patch source_patch(const Shipment& shipment);

}  // namespace launchtune
