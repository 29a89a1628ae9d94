// The edit that gives each kernel its own register cap.
#pragma once

#include <string>
#include <vector>

#include "project/export/choice.h"

namespace launchtune {

struct Patch {
  std::string text;  ///< For `git apply`. Empty if the sources already have their caps.
  fs::path folder;   ///< Its paths start here.
  std::vector<std::string> notes;
};

/// Against the sources as they are now.
Patch cap_patch(const Shipment& shipment);

}  // namespace launchtune
