// What a Launcher's checks and its samples are both made of.
#pragma once

#include <chrono>

#include "gpu/worker/launcher.h"

namespace launchtune {

/// Several microseconds, and so several steps of any GPU's timer.
constexpr std::int64_t kDitherCycles = 16'384;

inline Preparation preparation_for(CacheState cache) {
  return cache == CacheState::warm ? Preparation::warm_up : Preparation::flush;
}

/// CUPTI stamps its samples by this clock.
inline std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// A sleep would take several times as long.
inline void idle_for(std::int64_t ns) {
  for (const Stopwatch watch; watch.seconds() < 1e-9 * static_cast<double>(ns);) {
  }
}

/// `run` makes the launch and waits for it. The GPU idles before and after, so that a PM sample
/// can end.
template <class Run>
Span isolate(const Launch& launch, CUstream stream, std::int64_t idle_ns, const Run& run) {
  require(cuStreamSynchronize(stream), "preparing the launch");
  idle_for(idle_ns);
  const std::int64_t begin_ns = now_ns();
  run();
  const Span span{begin_ns, now_ns(), volume(launch.grid) * warps_in(launch.block)};
  idle_for(idle_ns);
  return span;
}

/// The steps of take_sample that are the same for every kernel.
struct Launcher::Clockwork {
  Launcher& owner;
  CacheState cache;
  bool is_dithered = false;
  double timeout_s = owner.timeout_s_;
  std::size_t timer = 0;

  void flush() {
    cache == CacheState::dirty ? owner.helpers_.dirty_cache() : owner.helpers_.flush_cache();
  }
  /// The gate may open in step with the timer, so the delay is on the GPU, behind the gate.
  void dither() {
    if (is_dithered)
      owner.helpers_.spin(static_cast<std::int64_t>(owner.random_()) % kDitherCycles);
  }
  void close_gate() { owner.gate_.close(); }
  void open_gate() { owner.gate_.open(); }
  void record_start() { owner.timers_.at(timer).record_start(); }
  void record_stop() { owner.timers_.at(timer).record_stop(); }
  double wait() { return owner.timers_.at(timer).wait(timeout_s); }
};

/// The steps of take_sample, for one launch.
struct Launcher::Steps : Clockwork {
  UserKernel& kernel;
  const Launch& target;

  void restore() {
    const bool was_reset = owner.buffers_.restore(target.counts);
    was_reset ? owner.textures_.load_arrays() : owner.textures_.restore_arrays();
    kernel.reset_variables(target, owner.buffers_);
  }
  void launch() { kernel.launch(target, owner.buffers_); }

  double run_gated() {
    queue_behind_gate(*this);
    return wait();
  }

  double run_ungated() {
    record_start();
    launch();
    record_stop();
    return wait();
  }
};

}  // namespace launchtune
