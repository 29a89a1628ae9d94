#pragma once

#include "measure/kernel_runner.h"
#include "tune/occupancy_sampler.h"
#include "tune/task.h"

namespace launchtune {

/// Going from sampling to tracing and back takes 0.3 s, so sweeps are traced together after all
/// timing. This one is better traced while its buffers are open.
bool is_slow_to_open(const BufferSet& buffer_set);

/// Traces a launch of the winner and one of the baseline, unless that has been tried. The task
/// then has their timelines, or the reason why not.
void trace_timelines(OccupancySampler& sampler, Task& task, KernelRunner& runner);

}  // namespace launchtune
