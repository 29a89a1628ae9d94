#include "gpu/worker/launcher.h"

#include <algorithm>
#include <cmath>

#include "gpu/worker/contents.h"
#include "gpu/worker/counters/sample_log.h"
#include "gpu/worker/digest.h"
#include "gpu/worker/fence.h"
#include "gpu/worker/launcher_steps.h"

namespace launchtune {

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
  return {{*this, launch.cache.value_or(cache_), launch.is_dithered, timeout_of(launch)},
          kernel,
          launch};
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

}  // namespace launchtune
