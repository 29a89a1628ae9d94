#pragma once

#include "capture/wire.h"

namespace launchtune {

/// Reports every launch's GPU time until the program exits. The link must last as long.
void trace_launches(Link& link);

}  // namespace launchtune
