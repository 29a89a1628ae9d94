#pragma once

#include <functional>

#include "project/capture/injected/wire.h"

namespace launchtune {

/// Changes the program's launches as launchtune orders. Returns a function that reports the turns
/// taken since it was last called. The link must last until the program exits.
std::function<void()> swap_launches(Link& link, const CaptureSettings& settings);

}  // namespace launchtune
