#include "tune/suite.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/hash.h"
#include "base/stopwatch.h"
#include "plan/space/architecture.h"
#include "plan/space/buffer_set.h"
#include "plan/swept_macros.h"
#include "tune/searcher.h"

namespace launchtune {
namespace {

Run run_for(RunKind kind, const Spec& spec, const GpuLimits& gpu, const std::string& arch,
            const BuildQueue& queue) {
  return {.kind = kind,
          .started = utc_now(),
          .config_json = resolved_json(spec),
          .environment = {.arch = arch,
                          .toolkit = queue.toolchain().version(),
                          .launchtune = LAUNCHTUNE_VERSION,
                          .sms = gpu.sms > 0 ? std::optional(gpu.sms) : std::nullopt,
                          .limits = is_in_table(gpu) ? std::nullopt : std::optional(gpu)}};
}

/// By its contents, unless reading them would delay every run. Its inode would differ from one node
/// to the next.
std::string version_of(const fs::path& file) {
  constexpr std::uintmax_t kLargestRead = 64 << 20;
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return "";
  if (size <= kLargestRead) return Hasher().add(read_input(file, {})).finish();
  return std::to_string(size) + " " +
         std::to_string(fs::last_write_time(file, error).time_since_epoch().count());
}

/// The baseline's. Journals of format 1 count every parameter as a macro.
std::vector<std::string> flags_with_every_macro(const SweepPlan& plan) {
  Unit unit = plan.variant_of(plan.baseline()).unit;
  unit.defines.clear();
  add_macros(plan.space(), plan.space().candidates[plan.baseline()], {.pastes = true}, unit);
  return unit.user_flags();
}

}  // namespace

Run begin_run(RunKind kind, const Spec& spec, const DeviceInfo& gpu, const BuildQueue& queue) {
  Run run = run_for(kind, spec, gpu.limits, architecture_name(gpu.limits), queue);
  run.environment.gpu = gpu.name;
  run.environment.driver = gpu.driver;
  return run;
}

void start_baselines(const Spec& spec, int architecture, BuildQueue& queue) {
  const GpuLimits known{architecture / 10, architecture % 10};
  if (!is_in_table(known)) return;
  const std::string arch = architecture_name(known);
  VariantMaker maker(limits_of_architecture(arch, {}), arch);
  for (const KernelSpec& kernel : spec.kernels | std::views::take(queue.jobs())) {
    try {
      const Space space = baseline_space(kernel, maker.gpu());
      queue.request(maker.make(space, space.candidates[0], kernel.launch).unit);
    } catch (const InputError&) {
      continue;  // its plan reports a true fault
    }
  }
}

std::vector<Space> spaces_of(const Spec& spec, const GpuLimits& gpu, std::optional<Shard>& shard) {
  std::vector<Space> all = enumerate_spaces(spec, gpu);
  std::ranges::for_each(all, prepare_search);
  std::map<fs::path, std::size_t> sweeps_of_source;
  for (const Space& space : all) ++sweeps_of_source[space.kernel->launch.source.lexically_normal()];
  for (Space& space : all)
    space.shares_build = sweeps_of_source[space.kernel->launch.source.lexically_normal()] > 1;
  if (!shard) return all;
  shard->suite_sweeps = all.size();
  std::vector<Space> own;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (shard->has(i)) own.push_back(std::move(all[i]));
  }
  return own;
}

Identity identity_of(const Run& begun, const std::deque<SweepPlan>& plans) {
  Identity identity = identity_of(begun);
  std::map<std::string, std::string> versions;
  for (const SweepPlan& plan : plans) {
    Hasher inputs;
    const auto add_file = [&](const std::string& path) {
      const auto [place, is_new] = versions.try_emplace(path);
      if (is_new) place->second = version_of(path);
      inputs.add(place->second);
    };
    inputs.add(static_cast<std::int64_t>(std::max(plan.rows().size(), plan.space().pool.size())));
    for (const std::string& flag : flags_with_every_macro(plan)) inputs.add(flag);
    for (const Buffer& buffer : plan.buffer_set().buffers) {
      add_file(buffer.fill.file.path);
      add_file(buffer.expected.path);
    }
    add_file(plan.buffer_set().registration.library);
    if (plan.reference_launch())
      inputs.add(plan.variants()[plan.reference_launch()->module].unit.scan->own_hash);
    identity.sweeps.push_back({plan.label(), plan.facts().source_hash, inputs.finish()});
  }
  return identity;
}

void write_fills(std::deque<SweepPlan>& plans, const fs::path& folder) {
  for (std::size_t i = 0; i < plans.size(); ++i) plans[i].write_fills(folder / std::to_string(i));
}

Run make_plan(const Spec& spec, const GpuLimits& gpu, const std::string& arch, BuildQueue& queue,
              const Feedback& feedback, std::optional<Shard> shard) {
  Run run = run_for(RunKind::plan, spec, gpu, arch, queue);
  const Stopwatch watch;
  for (SweepPlan& plan : plan_sweeps(spaces_of(spec, gpu, shard), gpu, arch, queue)) {
    if (plan.is_open()) admit_sample(plan, queue);
    while (!plan.all_resolved()) {
      plan.resolve_more();
      feedback.progress(plan.label(), "compiling", plan.resolved(), plan.rows().size());
    }
    run.sweeps.push_back(build_sweep(plan, {}));
  }
  run.shard = shard;
  run.phases_s["prepare"] = watch.seconds();
  run.complete = true;
  return run;
}

}  // namespace launchtune
