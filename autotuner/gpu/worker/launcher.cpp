#include "gpu/worker/launcher.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "gpu/worker/burst.h"
#include "gpu/worker/contents.h"
#include "gpu/worker/counters/sample_log.h"
#include "gpu/worker/digest.h"
#include "gpu/worker/fence.h"

namespace launchtune {
namespace {

/// Several microseconds, and so several steps of any GPU's timer.
constexpr std::int64_t kDitherCycles = 16'384;

Preparation preparation_for(CacheState cache) {
  return cache == CacheState::warm ? Preparation::warm_up : Preparation::flush;
}

/// CUPTI stamps its samples by this clock.
std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// A sleep would take several times as long.
void idle_for(std::int64_t ns) {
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

}  // namespace

/// The steps of take_sample that are the same for every kernel.
struct Launcher::Clockwork {
  Launcher& owner;
  CacheState cache;
  bool is_dithered = false;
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
  double wait() { return owner.timers_.at(timer).wait(owner.timeout_s_); }
};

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
  double wait() { return owner.timers_.at(timer).wait(owner.timeout_of(target)); }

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

Launcher::Launcher(const BufferSet& buffer_set, Helpers& helpers, Gate& gate, Judge judge)
    : cache_(buffer_set.cache),
      last_cache_(cache_),
      timeout_s_(buffer_set.timeout_s),
      helpers_(helpers),
      gate_(gate),
      timers_{Timer(helpers.stream()), Timer(helpers.stream())},
      buffers_(buffer_set, helpers),
      textures_(buffer_set, buffers_, helpers.stream()),
      placements_(buffers_, helpers),
      checker_(buffer_set, buffers_, helpers),
      judge_(std::move(judge)) {
  set_limits(buffer_set);
  if (buffer_set.uses_heap) heap_.emplace(buffer_set.limits.heap_bytes, helpers.stream());
}

void Launcher::give_back() {
  placements_.enter(0);
  buffers_.give_back();
}

std::vector<ValueProfile> Launcher::profile_inputs() {
  placements_.enter(0);
  return buffers_.profile_inputs();
}

std::size_t Launcher::add_placements(std::size_t wanted) {
  placements_.enter(0);
  return placements_.add(wanted);
}

void Launcher::load(const Module& module) {
  if (needs_spacer_) spacers_.emplace_back(module, helpers_.stream());
  const UserKernel& kernel =
      kernels_.try_emplace(module.id, module, buffers_, helpers_.stream()).first->second;
  // Nothing follows the last variant, so that memcheck still sees an access past its variables.
  needs_spacer_ = kernel.variable_bytes() > 0 && kernel.variable_bytes() <= Spacer::kMostBytes;
}

Launcher::Steps Launcher::steps_for(const Launch& launch) {
  placements_.enter(launch.placement);
  UserKernel& kernel = kernels_.at(launch.module);
  kernel.configure(launch);
  kernel.place_symbols(buffers_);
  return {{*this, launch.cache.value_or(cache_), launch.is_dithered}, kernel, launch};
}

void Launcher::queue_sample(Steps& steps, Preparation preparation) {
  if (steps.is_dithered) helpers_.spin(0);  // its first launch would deadlock behind the gate
  for (;;) {
    const int stalls = gate_.stalls();
    prepare_sample(steps, preparation);
    queue_behind_gate(steps);
    if (gate_.stalls() == stalls) return;
  }
}

void Launcher::time_checked(Steps& steps, const CheckTiming& timing, Outcome& outcome) {
  const int stalls = gate_.stalls();
  const bool is_gated =
      timing.sample_above_us < HUGE_VAL && steps.kernel.has_run() && gate_.works();
  const auto run = [&] {
    outcome.first_launch_us = is_gated ? steps.run_gated() : steps.run_ungated();
  };
  if (timing.is_isolated) {
    outcome.span = isolate(steps.target, helpers_.stream(), kSampleIntervalNs, run);
  } else {
    run();
  }

  outcome.was_one_launch =
      is_gated && gate_.stalls() == stalls && outcome.first_launch_us > timing.far_behind_us;
  if (outcome.was_one_launch) outcome.sample_us = outcome.first_launch_us;
}

Outcome Launcher::run_alone(Steps& steps, std::uint32_t shared_poison, const CheckTiming& timing) {
  const Launch& launch = steps.target;
  steps.kernel.reset_variables(launch, buffers_);
  steps.kernel.note_start();
  textures_.load_arrays();
  Outcome outcome{.blocks_per_sm = steps.kernel.resident_blocks(launch)};
  if (outcome.blocks_per_sm == 0)
    return {Outcome::Result::refused, "the driver finds no room for one block on an SM"};
  const bool is_measured = timing.sample_above_us < HUGE_VAL || timing.is_isolated;
  if (is_measured && steps.cache != CacheState::warm) steps.flush();
  if (steps.kernel.uses_shared_memory(launch)) helpers_.poison_shared(shared_poison);
  try {
    time_checked(steps, timing, outcome);
  } catch (const LaunchRefused& refusal) {
    return {Outcome::Result::refused, refusal.what()};
  }
  textures_.store_arrays();
  return outcome;
}

Outcome Launcher::wrong(Fault fault) {
  buffers_.distrust();
  Outcome outcome{Outcome::Result::wrong, std::move(fault.reason), !checker_.is_intact()};
  outcome.mismatch = std::move(fault.mismatch);
  return outcome;
}

Outcome Launcher::check(const Launch& launch, const CheckTiming& timing) {
  Steps steps = steps_for(launch);
  buffers_.reset(launch.counts);
  Outcome outcome = run_alone(steps, kSharedPoisons[0], timing);
  if (outcome.result != Outcome::Result::passed) return outcome;
  if (std::optional<Fault> fault = checker_.find_fault(steps.kernel))
    return wrong(std::move(*fault));
  buffers_.trust_inputs();
  if (heap_) outcome.heap_taken = heap_->taken_bytes();
  if (judge_) {
    if (std::string fault = judge_(launch); !fault.empty()) return wrong({std::move(fault)});
    buffers_.distrust();  // the user's check may sort an output in place
    return outcome;       // and it leaves the cache in no known state
  }
  if (outcome.first_launch_us > timing.sample_above_us && !outcome.was_one_launch) {
    queue_sample(steps, cache_ == CacheState::warm ? Preparation::as_is : Preparation::flush);
    outcome.sample_us = steps.wait();
  }
  // The row is done, so another's check is likely to come next.
  if (outcome.sample_us > 0 && timing.may_reset_ahead) buffers_.reset_ahead(launch.counts);
  return outcome;
}

Outcome Launcher::probe(Launch launch, const Probe& probe, ProbeUse use) {
  if (volume(probe.grid) > 0) launch.grid = probe.grid;
  Steps steps = steps_for(launch);
  buffers_.reset(launch.counts, probe);
  if (use == ProbeUse::keep) checker_.note_start(probe);
  std::optional<FencedBuffers> fenced;
  if (probe.fence.side != Fence::Side::none)
    launch = fenced.emplace(buffers_, probe.fence, helpers_.stream()).redirect(launch);

  Outcome outcome = run_alone(steps, probe.shared_poison);
  require(cuStreamSynchronize(helpers_.stream()), "running the kernel");
  const bool ran = outcome.result == Outcome::Result::passed;
  std::optional<Fault> fault;
  if (ran && use == ProbeUse::compare) {
    fault = checker_.compare_with_kept(steps.kernel, probe);
  } else if (ran && use != ProbeUse::discard) {
    // On other data, even the baseline may write anywhere.
    fault = checker_.find_stray_write();
    if (!fault && !checker_.is_intact())
      fault = Fault{"wrote outside its buffers", {Mismatch::Kind::stray_write}};
  }
  if (fault) return wrong(std::move(*fault));
  if (ran && use == ProbeUse::keep) outcome.summaries = checker_.keep(steps.kernel, probe);
  if (ran && use == ProbeUse::measure) outcome.summaries = checker_.distances_from_kept();
  if (ran && use == ProbeUse::widen) outcome.widened = checker_.widen_kept();
  buffers_.distrust();
  return outcome;
}

Outcome Launcher::adopt(const Launch& launch) {
  Outcome outcome = check(launch, {});
  if (outcome.result != Outcome::Result::passed) return outcome;
  outcome.weaknesses = checker_.adopt(kernels_.at(launch.module));
  outcome.outputs = digest_outputs(buffers_, checker_, helpers_);
  // Only where every row is held to each element: a scratch buffer may be idle in the baseline
  // alone.
  for (std::size_t i = 0; i < buffers_.all().size(); ++i) {
    const LiveBuffer& buffer = buffers_.all()[i];
    if (buffer.plan.check == Check::elements && checker_.is_unchanged(buffer))
      buffers_.stop_restoring(i);
  }
  return outcome;
}

std::vector<std::size_t> Launcher::find_written(const Launch& launch,
                                                std::vector<std::size_t> buffers) {
  Steps steps = steps_for(launch);
  buffers_.reset(launch.counts);
  steps.kernel.reset_variables(launch, buffers_);
  for (const std::size_t i : buffers) nudge(buffers_.all().at(i), buffers_, helpers_.stream());
  textures_.load_arrays();
  steps.run_ungated();
  textures_.store_arrays();
  std::erase_if(buffers, [&](std::size_t i) {
    return is_still_nudged(buffers_.all()[i], buffers_, helpers_.stream());
  });
  buffers_.distrust();
  return buffers;
}

void Launcher::dump(std::size_t buffer, const std::string& path) {
  write_contents(buffers_.all().at(buffer), path, helpers_.stream());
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
  for (std::size_t timer = 0, next = samples.size() + 1;; timer = 1 - timer, ++next) {
    const Launch& own = launches[next - 1];
    const bool goes_on =
        next < launches.size() && burst.has_room() && may_follow(own, launches[next]);
    if (goes_on) {
      gate_.mark(next);
      const Launch follower = placements_.redirect(launches[next]);
      Steps following = steps_for(follower);
      following.timer = 1 - timer;
      queue_sample(following, Preparation::as_is);
    }
    burst.add(samples.emplace_back(timers_.at(timer).wait(timeout_of(own))));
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
    const bool is_warm = i > 0 && warms_for(launches[i - 1], launches[i]);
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
