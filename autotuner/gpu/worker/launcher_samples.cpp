// A Launcher's launches whose outputs are not checked: samples, and their like for the counters.

#include <algorithm>
#include <cmath>

#include "gpu/worker/burst.h"
#include "gpu/worker/launcher_steps.h"

namespace launchtune {

struct Launcher::EmptySteps : Clockwork {
  Dim3 grid;
  Dim3 block;

  void restore() {}
  void launch() { owner.helpers_.do_nothing(grid, block); }
};

struct Launcher::SpinSteps : Clockwork {
  std::int64_t cycles;

  void restore() {}
  void launch() { owner.helpers_.spin(cycles); }
};

void Launcher::queue_sample(Steps& steps, Preparation preparation) {
  if (steps.is_dithered) helpers_.spin(0);  // its first launch would deadlock behind the gate
  for (;;) {
    const int stalls = gate_.stalls();
    queue_prepared(steps, preparation);
    if (gate_.stalls() == stalls) return;
  }
}

/// After the buffers have moved or the cache was flushed, one warm-up leaves a short kernel a few
/// percent slow.
void Launcher::settle(Steps& steps) {
  constexpr int kMostLaunches = 3;
  constexpr double kEnoughUs = 500;
  double spent_us = 0;
  for (int i = 0; i < kMostLaunches && spent_us < kEnoughUs; ++i) {
    steps.restore();
    spent_us += steps.run_ungated();
  }
}

bool Launcher::may_follow(const Launch& earlier, const Launch& next) const {
  return next.may_share_warm_up && gate_.works() && earlier.module == next.module &&
         earlier.carveout_percent == next.carveout_percent && warms_for(earlier, next);
}

/// A launch that finds the GPU idle reads up to 1% slow. So the pause comes before the warm-up, and
/// each sample is queued while the launch before it still runs.
void Launcher::take_burst(const std::vector<Launch>& launches, std::vector<double>& samples) {
  const bool has_moved = placements_.enter(launches[samples.size()].placement);
  const Launch first = placements_.redirect(launches[samples.size()]);
  Steps steps = steps_for(first);
  steps.timer = samples.size() % timers_.size();
  const bool has_changed = std::exchange(last_cache_, steps.cache) != steps.cache || has_moved;
  if (has_changed && steps.cache == CacheState::warm) settle(steps);
  if (!steps.kernel.has_run()) {
    steps.restore();
    steps.run_ungated();
  }

  idle_for(std::llround(1e3 * pause_us_ - 1e9 * since_burst_.seconds()));
  const Stopwatch watch;
  queue_sample(steps, preparation_for(steps.cache));
  Burst burst;
  for (;;) {
    const Launch& own = launches[samples.size()];
    const std::size_t next = samples.size() + 1;
    const bool goes_on =
        next < launches.size() && burst.has_room() && may_follow(own, launches[next]);
    if (goes_on) {
      gate_.mark(next);
      const Launch follower = placements_.redirect(launches[next]);
      Steps following = steps_for(follower);
      following.timer = next % timers_.size();
      queue_sample(following, Preparation::as_is);
    }
    const double us = timers_.at(samples.size() % timers_.size()).wait(timeout_of(own));
    burst.add(samples.emplace_back(us));
    if (!goes_on) break;
  }
  pause_us_ = first.is_paced ? burst.pause_us(1e6 * watch.seconds()) : 0;
  since_burst_ = {};
}

std::vector<double> Launcher::time(const std::vector<Launch>& launches) {
  std::vector<double> samples;
  gate_.clear_mark();
  try {
    while (samples.size() < launches.size()) take_burst(launches, samples);
  } catch (DeviceLost& lost) {
    // A launch may have ended well, and the next have faulted, before the first was read.
    lost.culprit = std::max(samples.size(), gate_.marked());
    throw;
  }
  return samples;
}

std::vector<double> Launcher::time_spans() {
  constexpr std::int64_t kSpans = 64;
  helpers_.spin(0);
  std::vector<double> readings;
  for (std::int64_t i = 0; i < kSpans; ++i) {
    SpinSteps steps{{*this, cache_}, i * kDitherCycles / kSpans};
    readings.push_back(take_sample(steps, Preparation::as_is));
  }
  return readings;
}

std::vector<double> Launcher::time_empty(const Dim3& grid, const Dim3& block) {
  EmptySteps steps{{*this, cache_}, grid, block};
  steps.launch();
  require(cuStreamSynchronize(helpers_.stream()), "running an empty kernel");
  std::vector<double> samples(5);
  for (double& us : samples) us = take_sample(steps, preparation_for(cache_));
  return samples;
}

bool Launcher::warms_for(const Launch& earlier, const Launch& next) const {
  const bool has_own_variables =
      earlier.module != next.module && kernels_.at(next.module).variable_bytes() > 0;
  return next.cache.value_or(cache_) == CacheState::warm && !has_own_variables &&
         earlier.placement == next.placement && earlier.arguments == next.arguments &&
         earlier.symbols == next.symbols && earlier.counts == next.counts;
}

void Launcher::run_as_sampled(const Launch& launch, bool is_warm) {
  Steps steps = steps_for(launch);
  prepare_sample(steps, is_warm ? Preparation::as_is : preparation_for(cache_));
  steps.launch();
}

std::vector<Span> Launcher::run_isolated(const std::vector<Launch>& launches,
                                         std::int64_t idle_ns) {
  std::vector<Span> spans;
  spans.reserve(launches.size());
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const bool is_warm = i > 0 ? warms_for(launches[i - 1], launches[i])
                               : launches[0].may_share_warm_up && cache_ == CacheState::warm;
    Steps steps = steps_for(launches[i]);
    prepare_sample(steps, is_warm ? Preparation::as_is : preparation_for(cache_));
    spans.push_back(isolate(launches[i], helpers_.stream(), idle_ns, [&] { steps.run_ungated(); }));
  }
  return spans;
}

void Launcher::run_profiled(const Launch& launch, const std::function<void()>& ready) {
  Steps steps = steps_for(launch);
  steps.restore();
  if (cache_ != CacheState::warm) helpers_.evict_cache_unseen();
  ready();
  steps.launch();
}

}  // namespace launchtune
