#pragma once

#include "support/pretence.h"

namespace launchtune::test {

/// Makes the pretence's launches, with the swaps that launchtune orders, and reports their times.
/// Returns false if one of them gave a wrong result.
bool act_timed_launches(Link& link, const CaptureSettings& settings, const Pretence& pretence);

}  // namespace launchtune::test
