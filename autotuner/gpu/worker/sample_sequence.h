#pragma once

#include <algorithm>

namespace launchtune {

/// How the cache is set for a sample.
enum class Preparation {
  flush,    ///< Cold or dirty, by a kernel on other memory.
  warm_up,  ///< Warm, by a launch of the same configuration.
  as_is,    ///< Warm, because that launch has just run and its buffers have just been compared.
};

/// Puts the buffers and the cache in the state that a sample starts from.
template <class Steps>
void prepare_sample(Steps& steps, Preparation cache) {
  if (cache == Preparation::warm_up) {
    steps.restore();
    steps.launch();
  }
  steps.restore();
  if (cache == Preparation::flush) steps.flush();
}

/// The order of one timed launch, apart from CUDA so that it can be tested with failures at each
/// step.
///
/// Only the two events and the launch wait behind the gate. The GPU then runs them back to back, so
/// the host's launch latency is not in the time. One sample to a gate keeps the queue too short to
/// fill up and block, and measures short kernels more steadily than long bursts do.
template <class Steps>
double time_behind_gate(Steps& steps) {
  steps.close_gate();
  {
    struct Opener {
      Steps& steps;
      ~Opener() { steps.open_gate(); }
    } const opener{steps};
    steps.dither();
    steps.record_start();
    steps.launch();
    steps.record_stop();
  }
  return steps.wait();
}

/// How long to idle after a paced sample whose launch took `us`, and which took `wall_us` in all.
///
/// Back to back, a kernel that draws much power slows an H100 by 2% to 5% after about 60 ms, and
/// the card takes longer than that to recover. A longer launch would slow it by itself.
inline double pause_after(double us, double wall_us) {
  constexpr double kMostLoad = 0.8;
  constexpr double kLongestLaunchUs = 10'000;
  const double busy_us = std::min(2 * us, wall_us);
  return us > kLongestLaunchUs ? 0 : std::max(busy_us / kMostLoad - wall_us, 0.0);
}

template <class Steps>
double take_sample(Steps& steps, Preparation cache) {
  prepare_sample(steps, cache);
  return time_behind_gate(steps);
}

}  // namespace launchtune
