// What a row's compiled code means for its launch, its occupancy and its status.

#include <fmt/core.h>

#include "plan/signature.h"
#include "plan/space/launch_obstacles.h"
#include "plan/space/occupancy.h"
#include "plan/sweep_plan.h"

namespace launchtune {

CodeFit SweepPlan::fit_of(std::size_t row) const {
  CodeFit fit{.mode = {.cooperative = needs_cooperative_}};
  if (const std::optional<Binary>& binary = variant_of(row).binary) {
    fit.mode.cluster = binary->facts.cluster.value_or(fit.mode.cluster);
    fit.mode.grid_counts_clusters = binary->facts.grid_counts_clusters && fit.mode.is_clustered();
  }
  if (rows_[row].residency) fit.blocks_per_sm = rows_[row].residency->blocks_per_sm;
  return fit;
}

std::optional<std::string> SweepPlan::fit_launch(std::size_t index) {
  Row& row = rows_[index];
  const Candidate& candidate = space_.candidates[index];
  const Binary& binary = *variant_of(index).binary;
  const LaunchSpec& spec = kernel().launch;
  const bool is_plain = !candidate.waves && !candidate.cluster && spec.cluster.empty() &&
                        !spec.cooperative && fit_of(index).mode == LaunchMode();
  KernelNeeds needs = needs_of(binary);
  needs.is_clustered = !is_plain && launch_for(candidate, fit_of(index)).mode.is_clustered();
  row.residency =
      model_residency(gpu_, needs, candidate.block, row.dynamic_shared_bytes, candidate.carveout);
  if (is_plain) return std::nullopt;

  const Launch launch = launch_for(candidate, fit_of(index));
  row.grid = candidate.waves && gpu_.sms == 0 ? kUnknownGrid : launch.grid;
  row.dynamic_shared_bytes = launch.shared_bytes;
  if (launch.mode != LaunchMode()) row.mode = launch.mode;
  fingerprints_[index] = registered_ ? fingerprint_of(index, launch) : fingerprint(launch);
  return launch_obstacle(gpu_, launch, binary.facts.cluster, row.residency->blocks_per_sm,
                         buffer_set_);
}

void SweepPlan::describe_row(std::size_t index) {
  Variant& variant = variants_[variant_of_row_[index]];
  Row& row = rows_[index];
  const Proposal* proposal = proposal_of(index);
  if (proposal != nullptr && !proposal->rejected.empty()) {
    row.status = Status::unlaunchable;
    row.reason = "the registration skips it: " + proposal->rejected;
    return;
  }
  if (!variant.binary && variant.error.empty()) {
    const Compiled& compiled = variant.build.get();
    try {
      resolve(variant, *space_.kernel, space_.kernel->launch, buffer_set_, proposal);
    } catch (const InputError& error) {
      variant.error = compiled.cubin.empty() ? first_error(compiled) : error.what();
      // A mistake that spoils a whole axis of the sweep must not hide among the failed rows.
      if (!compiled.cubin.empty() && variant.bound_threads)
        warn(fmt::format("Some rows are not measured, because {}. {}", error.what(),
                         error.remedy()));
    }
  }
  row.mode.reset();
  std::optional<std::string> obstacle = shape_obstacle(row.configuration.block, row.grid);
  if (variant.error.empty()) {
    // Each of a variant's launches has arguments of its own, and the driver would read past too
    // short a list.
    if (proposal != nullptr)
      check_arguments(*variant.binary, *proposal, *space_.kernel->registration);
    row.resources = variant.binary->resources;
    if (!obstacle)
      obstacle = resource_obstacle(gpu_, needs_of(*variant.binary), row.configuration.block,
                                   row.dynamic_shared_bytes);
    if (!obstacle) obstacle = fit_launch(index);
  }
  if (obstacle || !variant.error.empty()) {
    row.residency.reset();
    row.status = obstacle ? Status::unlaunchable : Status::compile_error;
    row.reason = obstacle.value_or(variant.error);
    return;
  }
  row.status = Status::planned;
  row.reason.clear();
  if (variant.binary->drops_setmaxnreg) {
    row.drops_setmaxnreg = true;
    warn(
        "ptxas leaves out the kernel's setmaxnreg instructions in the rows marked \"setmaxnreg "
        "dropped\", "
        "since it does not know the register count at entry. Give the kernel __launch_bounds__ or "
        "a cap.");
  }
  if (row.resources->cap_ignored && row.configuration.maxrregcount && !row.configuration.maxnreg) {
    warn(
        "The kernel's own __launch_bounds__ or __maxnreg__ defeats -maxrregcount in the rows "
        "marked \"cap ignored\". Sweep the bounds with `sweep.min_blocks`, or let the cap win with "
        "`sweep.override_bounds: true`.");
  }
}

}  // namespace launchtune
