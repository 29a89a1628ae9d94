// The keys of a capture's config that say how its kernel is launched.
#pragma once

#include "project/capture/host/config_text.h"

namespace launchtune {

/// Those under `sweep`, but for the caps.
std::string swept_launch_lines(const Draft& draft);

/// Those of the kernel, from `problem` to `baseline`.
std::string launch_lines(const Draft& draft);

/// Its `textures`, or "".
std::string texture_lines(const Snapshot& snapshot);

}  // namespace launchtune
