#pragma once

#include "project/capture/injected/wire.h"

namespace launchtune {

/// Follows the program's driver calls, and pauses it around each launch that launchtune chooses.
/// The link must last until the program exits.
void watch_launches(Link& link, const CaptureSettings& settings);

}  // namespace launchtune
