// A GPU's timer counts in steps: 0.032 us on an H100, and 1.024 us on an A100. The median of a
// short kernel's readings snaps to a step, so a sample there is the mean of many readings.
#pragma once

#include "gpu/protocol/device.h"

namespace launchtune {

/// The step of which most readings are multiples, or 0. They must span several steps.
double find_timer_step(const std::vector<double>& readings);

/// The time above which one reading is fine enough for a sample.
double resolved_by_one_reading(double step_us);
/// How many readings make a sample of a launch that takes about `us`.
std::size_t readings_per_sample(double step_us, double us);

/// A sample of each launch. A DeviceLost names its culprit by its place among `launches`.
std::vector<double> take_samples(Device& device, const std::vector<Launch>& launches,
                                 double step_us);

}  // namespace launchtune
