#include "gpu/worker/launcher.h"

#include <algorithm>
#include <cmath>

#include "gpu/worker/contents.h"
#include "gpu/worker/digest.h"
#include "gpu/worker/fence.h"

namespace launchtune {

/// The steps of take_sample that are the same for every kernel.
struct Launcher::Clockwork {
  Launcher& owner;

  void flush() { owner.helpers_.flush_cache(); }
  void close_gate() { owner.gate_.close(); }
  void open_gate() { owner.gate_.open(); }
  void record_start() { owner.timer_.record_start(); }
  void record_stop() { owner.timer_.record_stop(); }
};

struct Launcher::EmptySteps : Clockwork {
  Dim3 grid;
  Dim3 block;

  void restore() {}
  void launch() { owner.helpers_.do_nothing(grid, block); }
  double wait() { return owner.timer_.wait(owner.timeout_s_); }
};

/// The steps of take_sample, for one launch.
struct Launcher::Steps : Clockwork {
  UserKernel& kernel;
  const Launch& target;

  void restore() {
    owner.buffers_.restore(target.counts);
    kernel.reset_variables(target, owner.buffers_);
  }
  void launch() { kernel.launch(target, owner.buffers_); }
  double wait() {
    return owner.timer_.wait(target.timeout_s > 0 ? target.timeout_s : owner.timeout_s_);
  }

  double run_ungated() {
    record_start();
    launch();
    record_stop();
    return wait();
  }
};

Launcher::Launcher(const BufferSet& buffer_set, Helpers& helpers, Gate& gate, Judge judge)
    : cold_(buffer_set.cold),
      timeout_s_(buffer_set.timeout_s),
      helpers_(helpers),
      gate_(gate),
      timer_(helpers.stream()),
      buffers_(buffer_set, helpers),
      checker_(buffer_set, buffers_, helpers),
      judge_(std::move(judge)) {}

void Launcher::load(const Module& module) {
  kernels_.try_emplace(module.id, module, buffers_, helpers_.stream());
}

Launcher::Steps Launcher::steps_for(const Launch& launch) {
  UserKernel& kernel = kernels_.at(launch.module);
  kernel.configure(launch);
  kernel.place_symbols(buffers_);
  return {{*this}, kernel, launch};
}

double Launcher::sample(Steps& steps, CacheState cache) {
  for (;;) {
    const int stalls = gate_.stalls();
    const double us = take_sample(steps, cache);
    if (gate_.stalls() == stalls) return us;
  }
}

Outcome Launcher::run_alone(Steps& steps, std::uint32_t shared_poison) {
  const Launch& launch = steps.target;
  steps.kernel.reset_variables(launch, buffers_);
  steps.kernel.note_start();
  Outcome outcome{.blocks_per_sm = steps.kernel.resident_blocks(launch)};
  if (outcome.blocks_per_sm == 0)
    return {Outcome::Result::refused, "the driver finds no room for one block on an SM"};
  if (steps.kernel.uses_shared_memory(launch)) helpers_.poison_shared(shared_poison);
  try {
    outcome.first_launch_us = steps.run_ungated();
  } catch (const LaunchRefused& refusal) {
    return {Outcome::Result::refused, refusal.what()};
  }
  return outcome;
}

Outcome Launcher::wrong(Fault fault) {
  buffers_.distrust();
  Outcome outcome{Outcome::Result::wrong, std::move(fault.reason), !checker_.is_intact()};
  outcome.mismatch = std::move(fault.mismatch);
  return outcome;
}

Outcome Launcher::check(const Launch& launch, double sample_above_us) {
  Steps steps = steps_for(launch);
  buffers_.reset(launch.counts);
  Outcome outcome = run_alone(steps, kSharedPoisons[0]);
  if (outcome.result != Outcome::Result::passed) return outcome;
  if (std::optional<Fault> fault = checker_.find_fault(steps.kernel))
    return wrong(std::move(*fault));
  if (judge_) {
    if (std::string fault = judge_(launch); !fault.empty()) return wrong({std::move(fault)});
    buffers_.distrust();  // the user's check may sort an output in place
    return outcome;       // and it leaves the cache in no known state
  }
  if (outcome.first_launch_us > sample_above_us)
    outcome.sample_us = sample(steps, cold_ ? CacheState::flush : CacheState::as_is);
  return outcome;
}

Outcome Launcher::probe(Launch launch, const Probe& probe, ProbeUse use) {
  if (volume(probe.grid) > 0) launch.grid = probe.grid;
  Steps steps = steps_for(launch);
  buffers_.reset(launch.counts);
  buffers_.apply(probe);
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
  Outcome outcome = check(launch, HUGE_VAL);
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
  steps.run_ungated();
  std::erase_if(buffers, [&](std::size_t i) {
    return is_still_nudged(buffers_.all()[i], buffers_, helpers_.stream());
  });
  buffers_.distrust();
  return buffers;
}

void Launcher::dump(std::size_t buffer, const std::string& path) {
  write_contents(buffers_.all().at(buffer), path, helpers_.stream());
}

double Launcher::time(const Launch& launch) {
  Steps steps = steps_for(launch);
  if (!steps.kernel.has_run()) {
    steps.restore();
    steps.run_ungated();
  }
  return sample(steps, cold_ ? CacheState::flush : CacheState::warm_up);
}

std::vector<double> Launcher::time_empty(const Dim3& grid, const Dim3& block) {
  EmptySteps steps{{*this}, grid, block};
  steps.launch();
  require(cuStreamSynchronize(helpers_.stream()), "running an empty kernel");
  std::vector<double> samples(5);
  for (double& us : samples)
    us = take_sample(steps, cold_ ? CacheState::flush : CacheState::warm_up);
  return samples;
}

void Launcher::run_as_sampled(const Launch& launch) {
  Steps steps = steps_for(launch);
  prepare_sample(steps, cold_ ? CacheState::flush : CacheState::warm_up);
  steps.launch();
}

void Launcher::run_profiled(const Launch& launch, const std::function<void()>& ready) {
  Steps steps = steps_for(launch);
  steps.restore();
  if (cold_) helpers_.evict_cache_unseen();
  ready();
  steps.launch();
}

}  // namespace launchtune
