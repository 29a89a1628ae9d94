#pragma once

#include <functional>

#include "project/capture/injected/wire.h"

namespace launchtune {

/// Throws if another profiler is attached. Launch records need no subscriber, but only one profiler
/// gets them.
void claim_cupti();

/// Reports every launch's GPU time until the program exits, and calls `report_more` whenever it
/// flushes. The link must last as long.
void trace_launches(Link& link, std::function<void()> report_more);

}  // namespace launchtune
