#pragma once

#include "project/capture/injected/wire.h"

namespace launchtune {

/// Throws if another profiler is attached. Launch records need no subscriber, but only one profiler
/// gets them.
void claim_cupti();

/// Reports every launch's GPU time until the program exits. The link must last as long.
void trace_launches(Link& link);

}  // namespace launchtune
