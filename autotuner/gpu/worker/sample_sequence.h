#pragma once

namespace launchtune {

/// How the cache is set for a sample.
enum class Preparation {
  flush,    ///< Cold or dirty, by a kernel on other memory.
  warm_up,  ///< Warm, by a launch of the same configuration.
  as_is,    ///< Warm, because a launch on the same data comes just before it.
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
void queue_behind_gate(Steps& steps) {
  steps.close_gate();
  struct Opener {
    Steps& steps;
    ~Opener() { steps.open_gate(); }
  } const opener{steps};
  steps.dither();
  steps.record_start();
  steps.launch();
  steps.record_stop();
}

template <class Steps>
void queue_prepared(Steps& steps, Preparation cache) {
  prepare_sample(steps, cache);
  queue_behind_gate(steps);
}

template <class Steps>
double take_sample(Steps& steps, Preparation cache) {
  queue_prepared(steps, cache);
  return steps.wait();
}

}  // namespace launchtune
