#include "plan/sweep_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/signals.h"
#include "base/text.h"
#include "plan/signature.h"
#include "plan/space/buffer_set.h"
#include "plan/space/fills.h"
#include "plan/space/launch_obstacles.h"
#include "plan/space/occupancy.h"

namespace launchtune {
namespace {

std::optional<double> amount_of(const std::optional<Expression>& expression,
                                const Bindings& bindings) {
  if (!expression) return std::nullopt;
  const double amount = expression->number(bindings);
  if (amount > 0 && std::isfinite(amount)) return amount;
  expression->fail(bindings, "an amount of work must be a positive number",
                   "Give what one launch does in all, such as 12 * n.");
}

void widen(std::vector<CountRange>& ranges, const Launch& launch) {
  ranges.resize(launch.counts.size(), {std::numeric_limits<std::uint64_t>::max(), 0});
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = {std::min(ranges[i].least, launch.counts[i]),
                 std::max(ranges[i].most, launch.counts[i])};
  }
}

}  // namespace

SweepPlan::SweepPlan(Space space, std::shared_ptr<VariantMaker> maker, Device* device)
    : space_(std::move(space)),
      gpu_(maker->gpu()),
      maker_(std::move(maker)),
      open_(!space_.pool.empty()) {
  const KernelSpec& kernel = *space_.kernel;
  facts_.bytes = amount_of(kernel.bytes, space_.bindings);
  facts_.operations = amount_of(kernel.operations, space_.bindings);
  if (kernel.registration && device != nullptr) registered_.emplace(space_, *device);
  const SearchSpec& search = kernel.sweep.search;
  if (open_)
    facts_.search = {search.strategy(), search.seed, search.budget.text(), space_.pool.size()};
  add_rows();
  const auto has_own_block = [&](const Candidate& each) {
    return each.block == space_.candidates[space_.baseline].block;
  };
  if (kernel.capture && std::ranges::all_of(space_.choosable(), has_own_block))
    facts_.why_one_block = kernel.capture->why_one_block;
  const SourceScan& scan = *variant_of(space_.baseline).unit.scan;
  facts_.source_hash = scan.own_hash;
  const bool bounded = std::ranges::any_of(
      space_.choosable(), [](const Candidate& each) { return each.min_blocks.has_value(); });
  // A name that is pasted together cannot be searched for. Then each variant shows whether it took
  // the bounds.
  if (bounded && find_in_sources(scan, {kernel.bounds_macro}).empty() &&
      find_in_sources(scan, {"#", "#"}).empty() && !scan.has_computed_include) {
    throw missing_bounds_macro(kernel);
  }
}

Launch SweepPlan::launch_for(const Candidate& candidate, const CodeFit& fit) const {
  Launch launch = make_launch(space_, candidate, space_.kernel->launch, fit);
  if (registered_) registered_->amend(candidate, launch);
  return launch;
}

std::pair<std::size_t, bool> SweepPlan::variant_for(const Candidate& candidate) {
  const KernelSpec& kernel = *space_.kernel;
  BuiltInAxes compiled = candidate.register_limit();
  if (candidate.min_blocks) compiled.block[0] = volume(candidate.block);
  if (compiles_per_block(kernel)) compiled.block = candidate.block;
  const auto [place, is_new] =
      variant_for_.try_emplace({candidate.parameters, compiled}, variants_.size());
  if (is_new) variants_.push_back(maker_->make(space_, candidate, kernel.launch));
  return {place->second, is_new};
}

void SweepPlan::add_row(const Launch& launch) {
  const Candidate& candidate = space_.candidates[rows_.size()];
  const auto [variant, is_new] = variant_for(candidate);
  variant_of_row_.push_back(variant);
  brings_variant_.push_back(is_new);
  fingerprints_.push_back(registered_ ? fingerprint_of(rows_.size(), launch) : fingerprint(launch));
  Row& row = rows_.emplace_back(Row{.configuration = space_.configuration(candidate),
                                    .grid = candidate.waves ? kUnknownGrid : launch.grid,
                                    .flags = variants_[variant].unit.user_flags(),
                                    .dynamic_shared_bytes = launch.shared_bytes});
  // The config's own flags can override the bounds too.
  row.configuration.over_bounds = candidate.maxrregcount && overrides_bounds(row.flags);
}

SweepPlan::Prefetched SweepPlan::prefetch(std::size_t point, BuildQueue& queue) {
  const auto [index, is_new] = variant_for(space_.pool.at(point));
  Variant& variant = variants_[index];
  if (is_new) variant.build = queue.request(variant.unit, true);
  return {variant.build, is_new};
}

void SweepPlan::admit(std::size_t point, BuildQueue& queue) {
  const bool is_new = prefetch(point, queue).is_new;
  add_row(launch_for(space_.candidates.emplace_back(space_.pool.at(point))));
  brings_variant_.back() = is_new;
}

void SweepPlan::cancel_unused(BuildQueue& queue) {
  const std::set<std::size_t> used(variant_of_row_.begin(), variant_of_row_.end());
  for (std::size_t i = 0; i < variants_.size(); ++i) {
    if (!used.contains(i) && !variants_[i].build.is_ready()) queue.withdraw(variants_[i].unit);
  }
}

std::vector<std::size_t> SweepPlan::use_shipped_code(const std::vector<std::size_t>& rows,
                                                     BuildQueue& queue) {
  std::set<std::size_t> replaced;
  for (const std::size_t row : rows) {
    if (!replaced.insert(variant_of_row_.at(row)).second) continue;
    Variant& variant = variants_[variant_of_row_[row]];
    variant.unit = variant.unit.as_shipped();
    variant.build = queue.request(variant.unit, true);
    variant.binary.reset();
  }

  std::vector<std::size_t> changed;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    rows_[i].same_as.reset();
    if (!replaced.contains(variant_of_row_[i])) continue;
    changed.push_back(i);
    rows_[i].status = Status::not_measured;
    rows_[i].reason.clear();
    rows_[i].resources.reset();
    rows_[i].residency.reset();
  }
  resolved_ = 0;
  first_row_with_.clear();
  describe_row(space_.baseline);
  return changed;
}

void SweepPlan::close() {
  if (std::exchange(open_, false) && all_resolved()) close_compilation();
}

/// The buffers must suit whatever a search may choose, so each launch of the pool is evaluated too.
void SweepPlan::add_rows() {
  const KernelSpec& kernel = *space_.kernel;
  std::vector<CountRange> counts;
  rows_.reserve(space_.candidates.size());
  for (const Candidate& candidate : space_.choosable()) {
    throw_if_stopped();
    const Launch launch = launch_for(candidate);
    if (!registered_ || registered_->proposal_for(candidate).rejected.empty())
      widen(counts, launch);
    if (candidate.waves && !shape_obstacle(candidate.block, {1, 1, 1}))
      widen(counts, launch_for(candidate,
                               {.blocks_per_sm =
                                    model_residency(gpu_, {}, candidate.block, 0).blocks_per_sm}));
    if (rows_.size() < space_.candidates.size()) add_row(launch);
  }
  if (!open_) variant_for_.clear();
  if (kernel.reference) {
    const Candidate candidate{{evaluate_block(kernel.reference->block, space_.bindings)},
                              space_.candidates[space_.baseline].parameters};
    reference_ = make_launch(space_, candidate, kernel.reference->launch);
    reference_->module = variants_.size();
    widen(counts, *reference_);
    variants_.push_back(maker_->make(space_, candidate, kernel.reference->launch));
  }
  if (const Proposal* baseline = proposal_of(space_.baseline);
      baseline != nullptr && !baseline->rejected.empty()) {
    throw InputError(kernel.baseline.where,
                     "the registration skips the baseline: " + printable(baseline->rejected),
                     "Give the configuration that you ship as the baseline.");
  }
  buffer_set_ = registered_ ? make_buffer_set(space_, counts, gpu_, registered_->survey())
                            : make_buffer_set(space_, counts, gpu_);
  if (registered_) buffer_set_.registration = registered_->registration();
}

const Proposal* SweepPlan::proposal_of(std::size_t row) const {
  return registered_ ? &registered_->proposal_for(space_.candidates[row]) : nullptr;
}

/// Once the registration has answered, its arguments count and not the parameters that it made them
/// from.
std::size_t SweepPlan::fingerprint_of(std::size_t row, Launch launch) const {
  const Proposal& proposal = *proposal_of(row);
  launch.parameters.clear();
  launch.arguments = proposal.arguments;
  launch.symbols.insert(launch.symbols.end(), proposal.symbols.begin(), proposal.symbols.end());
  return fingerprint(launch);
}

bool SweepPlan::are_alike(std::size_t one, std::size_t other) const {
  return fingerprints_[one] == fingerprints_[other] &&
         rows_[one].resources->code_hash == rows_[other].resources->code_hash;
}

void SweepPlan::request_essentials(BuildQueue& queue) {
  Variant& baseline = variants_[variant_of_row_[space_.baseline]];
  baseline.build = queue.request(baseline.unit);
  if (reference_)
    variants_[reference_->module].build = queue.request(variants_[reference_->module].unit);
}

void SweepPlan::request_all(BuildQueue& queue) {
  for (Variant& variant : variants_) variant.build = queue.request(variant.unit);
}

void SweepPlan::validate(BuildQueue& queue) {
  queue_ = &queue;
  const KernelSpec& kernel = *space_.kernel;
  Variant& baseline = variants_[variant_of_row_[space_.baseline]];
  resolve(baseline, kernel, kernel.launch, buffer_set_, proposal_of(space_.baseline));
  for (std::size_t i = 0; i < kernel.buffers.size(); ++i) {
    Buffer& buffer = buffer_set_.buffers[i];
    const auto variable =
        std::ranges::find(baseline.variables, buffer.name, &Module::Variable::config_name);
    if (!buffer.is_symbol || !variable->constant) continue;
    if (buffer.access == Access::write) {
      throw InputError(kernel.buffers[i].where,
                       fmt::format("{} is __constant__, so no kernel can write it", buffer.name),
                       "Remove `access`, and give it a `fill`.");
    }
    buffer.access = Access::read;
  }
  if (reference_)
    resolve(variants_[reference_->module], kernel, kernel.reference->launch, buffer_set_);

  buffer_set_.uses_heap = baseline.binary->uses_heap;
  recognise_groups();
  describe_row(space_.baseline);
  // The API's pick depends on the shared bytes at every thread count, which only the config can
  // give.
  const auto as_config_says = [&](const Candidate& candidate) {
    return registered_->proposal_for(candidate).shared_bytes ==
           make_launch(space_, candidate, kernel.launch).shared_bytes;
  };
  const bool block_is_free = !baseline.binary->facts.required_block && facts_.why_one_block.empty();
  if (block_is_free && (!registered_ || std::ranges::all_of(space_.choosable(), as_config_says))) {
    facts_.occupancy_api_threads =
        occupancy_api_threads(gpu_, needs_of(*baseline.binary),
                              [&](int threads) { return baseline_shared_bytes(space_, threads); });
  }
  add_warnings();
}

bool SweepPlan::resolve_next() {
  throw_if_stopped();
  const std::size_t index = resolved_;
  if (index != space_.baseline) describe_row(index);
  ++resolved_;
  Row& row = rows_[index];
  if (row.status == Status::planned) {
    const auto [first, is_new] =
        first_row_with_.try_emplace({fingerprints_[index], row.resources->code_hash}, index);
    if (!is_new) row.same_as = first->second;
  }
  if (all_resolved() && !open_) close_compilation();
  return row.status == Status::planned && !row.same_as;
}

std::vector<std::size_t> SweepPlan::resolve_more() {
  std::vector<std::size_t> fresh;
  do {
    if (resolve_next()) fresh.push_back(resolved_ - 1);
  } while (!all_resolved() && variant_of(resolved_).build.is_ready());
  return fresh;
}

std::vector<std::size_t> SweepPlan::resolve_rest() {
  std::vector<std::size_t> fresh;
  while (!all_resolved()) {
    for (const std::size_t row : resolve_more()) fresh.push_back(row);
  }
  return fresh;
}

void SweepPlan::write_fills(const fs::path& folder) {
  write_host_fills(space_, folder, buffer_set_);
}

void SweepPlan::ship_last_row(std::optional<int> carveout_percent, std::int64_t padded_bytes) {
  facts_.shipped = BenchResult{rows_.size() - 1};
  Row& row = rows_.back();
  row.same_as
      .reset();  // it is the one that is timed, even if the baseline has the same code and launch
  if (!carveout_percent || !row.residency) return;

  facts_.shipped->carveout_percent = carveout_percent;
  if (padded_bytes <= row.dynamic_shared_bytes) return;
  row.dynamic_shared_bytes = padded_bytes;
  row.residency->limiter = {"shared_memory"};
}

Launch SweepPlan::launch_of(std::size_t row) const {
  Launch launch = launch_for(space_.candidates[row], fit_of(row));
  launch.module = variant_of_row_[row];
  if (facts_.shipped && facts_.shipped->row == row && facts_.shipped->carveout_percent) {
    launch.shared_bytes = rows_[row].dynamic_shared_bytes;
    launch.carveout_percent = *facts_.shipped->carveout_percent;
  }
  return launch;
}

Module SweepPlan::module(std::size_t id) const {
  const Variant& variant = variants_[id];
  return {id, variant.build.get().cubin, variant.binary->symbol, variant.variables};
}

bool SweepPlan::uses_shared_memory(std::size_t row) const {
  const Row& own = rows_[row];
  return own.dynamic_shared_bytes > 0 || (own.resources && own.resources->static_shared_bytes > 0);
}

bool SweepPlan::has_variables() const {
  return std::ranges::any_of(
      variant_of(space_.baseline).variables, [&](const Module::Variable& variable) {
        const auto is_its_buffer = [&](const Buffer& buffer) {
          return buffer.is_symbol && buffer.name == variable.config_name;
        };
        return !variable.constant && std::ranges::none_of(buffer_set_.buffers, is_its_buffer);
      });
}

std::deque<SweepPlan> plan_sweeps(std::vector<Space> spaces, const GpuLimits& gpu,
                                  const std::string& arch, BuildQueue& queue, Device* device) {
  const auto maker = std::make_shared<VariantMaker>(gpu, arch);
  std::deque<SweepPlan> plans;
  for (Space& space : spaces)
    plans.emplace_back(std::move(space), maker, device).request_essentials(queue);
  for (SweepPlan& plan : plans) plan.request_all(queue);
  for (SweepPlan& plan : plans) plan.validate(queue);
  return plans;
}

}  // namespace launchtune
