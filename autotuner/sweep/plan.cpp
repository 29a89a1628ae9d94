#include "sweep/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/signals.h"
#include "base/text.h"
#include "space/launches.h"
#include "space/occupancy.h"
#include "space/problem.h"

namespace launchtune {
namespace {

std::optional<double> amount_of(const std::optional<Expression>& expression, const Bindings& bindings) {
  if (!expression) return std::nullopt;
  const double amount = expression->number(bindings);
  if (amount > 0 && std::isfinite(amount)) return amount;
  expression->fail(bindings, "an amount of work must be a positive number",
                   "Give what one launch does in all, such as 12 * n.");
}

void widen(std::vector<CountRange>& ranges, const Launch& launch) {
  ranges.resize(launch.counts.size(), {std::numeric_limits<std::uint64_t>::max(), 0});
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = {std::min(ranges[i].least, launch.counts[i]), std::max(ranges[i].most, launch.counts[i])};
  }
}

}  // namespace

SweepPlan::SweepPlan(Space space, VariantMaker& maker) : space_(std::move(space)), gpu_(maker.gpu()) {
  const KernelSpec& kernel = *space_.kernel;
  sweep = {.kernel = kernel.name,
           .problem = space_.problem,
           .cache = kernel.measure.cold ? "cold" : "warm",
           .knee_tolerance = kernel.measure.knee_tolerance,
           .baseline = space_.baseline};
  sweep.bytes = amount_of(kernel.bytes, space_.bindings);
  sweep.operations = amount_of(kernel.operations, space_.bindings);
  add_rows(maker);
  sweep.source_hash = variant_of(sweep.baseline).unit.scan->hash;
}

void SweepPlan::add_rows(VariantMaker& maker) {
  const KernelSpec& kernel = *space_.kernel;
  const bool per_block = compiles_per_block(kernel);
  std::map<std::tuple<std::size_t, std::optional<int>, Dim3>, std::size_t> variant_for;
  std::vector<CountRange> counts;
  sweep.rows.reserve(space_.candidates.size());
  for (const Candidate& candidate : space_.candidates) {
    throw_if_stopped();
    const Launch launch = make_launch(space_, candidate, kernel.launch);
    widen(counts, launch);
    const auto [place, is_new] = variant_for.try_emplace(
        {candidate.parameters, candidate.cap, per_block ? candidate.block : Dim3()}, variants_.size());
    if (is_new) variants_.push_back(maker.make(space_, candidate, kernel.launch));
    variant_of_row_.push_back(place->second);
    fingerprints_.push_back(fingerprint(launch));
    sweep.rows.push_back({.block = launch.block,
                          .grid = launch.grid,
                          .maxrregcount = candidate.cap,
                          .parameters = space_.settings(candidate),
                          .flags = variants_[place->second].unit.user_flags(),
                          .dynamic_shared_bytes = launch.shared_bytes});
  }
  if (kernel.reference) {
    const Candidate candidate{evaluate_block(kernel.reference->block, space_.bindings), std::nullopt,
                              space_.candidates[space_.baseline].parameters};
    reference_ = make_launch(space_, candidate, kernel.reference->launch);
    reference_->module = variants_.size();
    widen(counts, *reference_);
    variants_.push_back(maker.make(space_, candidate, kernel.reference->launch));
  }
  problem = make_problem(space_, counts, gpu_);
}

void SweepPlan::request_essentials(BuildQueue& queue) {
  Variant& baseline = variants_[variant_of_row_[sweep.baseline]];
  baseline.build = queue.request(baseline.unit);
  if (reference_) variants_.back().build = queue.request(variants_.back().unit);
}

void SweepPlan::request_all(BuildQueue& queue) {
  for (Variant& variant : variants_) variant.build = queue.request(variant.unit);
}

void SweepPlan::validate() {
  const KernelSpec& kernel = *space_.kernel;
  Variant& baseline = variants_[variant_of_row_[sweep.baseline]];
  resolve(baseline, kernel, kernel.launch, problem);
  for (std::size_t i = 0; i < problem.buffers.size(); ++i) {
    Buffer& buffer = problem.buffers[i];
    const auto variable = std::ranges::find(baseline.variables, buffer.name, &Module::Variable::config_name);
    if (!buffer.is_symbol || !variable->constant) continue;
    if (buffer.access == Access::write) {
      throw InputError(kernel.buffers[i].where,
                       fmt::format("{} is __constant__, so no kernel can write it", buffer.name),
                       "Remove `access`, and give it a `fill`.");
    }
    buffer.access = Access::read;
  }
  if (reference_) resolve(variants_.back(), kernel, kernel.reference->launch, problem);

  describe_row(sweep.baseline);
  sweep.occupancy_api_threads = occupancy_api_threads(
      gpu_, needs_of(*baseline.binary), [&](int threads) { return baseline_shared_bytes(space_, threads); });
  add_warnings();
}

void SweepPlan::add_warnings() {
  const Variant& baseline = variant_of(sweep.baseline);
  std::vector<std::string> unset;
  for (std::size_t i = 0; i < baseline.variables.size(); ++i) {
    const Variable& variable = baseline.binary->variables[i];
    if (variable.all_zero && baseline.variables[i].config_name.empty()) unset.push_back(variable.name);
  }
  if (!unset.empty()) {
    warn(fmt::format("Nothing initialises {}, so the kernel sees zeros. Give each its value under `symbols`.",
                     join(unset, ", ")));
  }
  if (std::ranges::none_of(problem.buffers, &Buffer::is_checked_output)) {
    warn("No output is checked, so a wrong configuration could win. Give an output buffer `access: write`.");
  }
}

void SweepPlan::warn(std::string warning) {
  if (std::ranges::find(sweep.warnings, warning) == sweep.warnings.end()) sweep.warnings.push_back(std::move(warning));
}

void SweepPlan::describe_row(std::size_t index) {
  Variant& variant = variants_[variant_of_row_[index]];
  if (!variant.binary && variant.error.empty()) {
    const Compiled& compiled = variant.build.get();
    try {
      resolve(variant, *space_.kernel, space_.kernel->launch, problem);
    } catch (const InputError& error) {
      variant.error = compiled.cubin.empty() ? first_error(compiled) : error.what();
    }
  }
  Row& row = sweep.rows[index];
  std::optional<std::string> obstacle = shape_obstacle(row.block, row.grid);
  if (variant.error.empty()) {
    row.resources = variant.binary->resources;
    if (!obstacle) obstacle = resource_obstacle(gpu_, needs_of(*variant.binary), row.block, row.dynamic_shared_bytes);
  }
  if (obstacle || !variant.error.empty()) {
    row.status = obstacle ? Status::unlaunchable : Status::compile_error;
    row.reason = obstacle.value_or(variant.error);
    return;
  }
  row.status = Status::planned;
  row.residency = model_residency(gpu_, needs_of(*variant.binary), row.block, row.dynamic_shared_bytes);
  if (row.resources->cap_ignored) {
    warn(
        "The kernel's own __launch_bounds__ or __maxnreg__ defeats -maxrregcount in the rows marked \"cap ignored\". "
        "Sweep the attribute's argument as a macro under `sweep.parameters`, or add "
        "-Xptxas=--override-directive-values "
        "to `compile.flags` and to your own build.");
  }
}

std::vector<std::size_t> SweepPlan::resolve_more() {
  std::vector<std::size_t> fresh;
  do {
    throw_if_stopped();
    const std::size_t index = resolved_;
    if (index != sweep.baseline) describe_row(index);
    ++resolved_;
    Row& row = sweep.rows[index];
    if (row.status != Status::planned) continue;
    const auto [first, is_new] = first_row_with_.try_emplace({fingerprints_[index], row.resources->code_hash}, index);
    if (is_new) {
      fresh.push_back(index);
    } else {
      row.same_as = first->second;
    }
  } while (!all_resolved() && variant_of(resolved_).build.is_ready());
  if (all_resolved()) first_row_with_.clear();
  return fresh;
}

void SweepPlan::copy_to_repeats() {
  for (Row& row : sweep.rows) {
    if (!row.same_as) continue;
    const Row& measured = sweep.rows[*row.same_as];
    row.status = measured.status;
    row.reason = measured.reason;
    row.residency = measured.residency;
    row.achieved_occupancy = measured.achieved_occupancy;
    row.why_no_achieved_occupancy = measured.why_no_achieved_occupancy;
    row.time = measured.time;
  }
}

Launch SweepPlan::launch_of(std::size_t row) const {
  Launch launch = make_launch(space_, space_.candidates[row], space_.kernel->launch);
  launch.module = variant_of_row_[row];
  return launch;
}

Module SweepPlan::module(std::size_t id) const {
  const Variant& variant = variants_[id];
  return {id, variant.build.get().cubin, variant.binary->symbol, variant.variables};
}

std::deque<SweepPlan> plan_sweeps(const Spec& spec, const GpuLimits& gpu, const std::string& arch, BuildQueue& queue) {
  VariantMaker maker(gpu, arch);
  std::deque<SweepPlan> plans;
  for (Space& space : enumerate_spaces(spec, gpu))
    plans.emplace_back(std::move(space), maker).request_essentials(queue);
  for (SweepPlan& plan : plans) plan.request_all(queue);
  for (SweepPlan& plan : plans) plan.validate();
  return plans;
}

}  // namespace launchtune
