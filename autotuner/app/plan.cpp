#include "app/plan.h"

#include <fmt/core.h>

#include "app/run_folder.h"
#include "base/signals.h"
#include "base/stopwatch.h"
#include "measure/workers.h"
#include "plan/space/architecture.h"
#include "tune/suite.h"

namespace launchtune {
namespace {

struct Target {
  std::string arch;
  GpuLimits limits;
};

Target named_target(const std::string& arch, const Location& where) {
  return {normal_architecture_name(arch), limits_of_architecture(arch, where)};
}

/// The one asked for, else the one that the config names, else this machine's GPU.
Target choose_target(const PlanOptions& options, const Spec& spec, const Feedback& feedback) {
  if (!options.arch.empty()) return named_target(options.arch, Location::of_file("--arch"));
  for (const KernelSpec& kernel : spec.kernels) {
    if (kernel.compile.arch.empty()) continue;
    const GpuLimits limits = limits_of_architecture(kernel.compile.arch, kernel.compile.arch_where);
    return {architecture_name(limits), limits};
  }
  try {
    const GpuLimits limits = start_gpu_worker()->info().limits;
    return {architecture_name(limits), limits};
  } catch (const EnvironmentError&) {
    feedback.notice(
        "there is no GPU to ask, so this plan is for sm_90; choose another with --arch");
    return named_target("sm_90", {});
  }
}

}  // namespace

Run plan_kernels(const PlanOptions& options, const Feedback& feedback) {
  const Stopwatch watch;
  const Spec spec = load_selected(options.sweep);
  const std::optional<Shard> shard = parse_shard(options.shard);
  catch_stop_signals();
  std::optional<RunFolder> folder;
  if (!options.out.empty()) folder.emplace(options.out, replace_if(options.force));
  std::future<std::string> commit =
      std::async(std::launch::async, commit_of, options.sweep.configs.front());
  Target target = choose_target(options, spec, feedback);
  if (options.device_sms > 0) target.limits.sms = options.device_sms;
  BuildQueue queue = make_build_queue(options.sweep, toolkit_for(spec, feedback));

  Run run = make_plan(spec, target.limits, target.arch, queue, feedback, shard);
  feedback.pause();
  run.commit = commit.get();
  run.phases_s["total"] = watch.seconds();
  if (folder) folder->save(run);
  return run;
}

}  // namespace launchtune
