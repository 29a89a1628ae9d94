#include "gpu/worker/checker.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/elements.h"

namespace launchtune {

Checker::Checker(const BufferSet& buffer_set, const Buffers& buffers, Helpers& helpers)
    : buffers_(buffers),
      helpers_(helpers),
      variables_(buffer_set, helpers, false),
      kept_variables_(buffer_set, helpers, true) {
  for (const LiveBuffer& buffer : buffers.all()) {
    if (!buffer.plan.is_checked_output()) continue;
    references_.emplace_back(buffer, helpers);
    kept_.emplace_back(buffer, helpers);
    if (!buffer.plan.expected.path.empty()) references_.back().load(buffer.plan.expected);
  }
  checksums_ = checksums();
}

std::vector<std::string> Checker::adopt(const UserKernel& kernel) {
  std::vector<std::string> weaknesses;
  for (Reference& reference : references_) {
    if (!reference.buffer().plan.expected.path.empty()) continue;
    reference.take(Reference::Leeway::config);
    if (std::optional<std::string> weakness = weakness_of(reference))
      weaknesses.push_back(std::move(*weakness));
  }
  variables_.take(kernel);
  checksums_ = checksums();
  return weaknesses;
}

bool Checker::is_unchanged(const LiveBuffer& buffer) {
  if (buffer.plan.access != Access::read_write || buffer.address == 0) return false;
  helpers_.compare(
      {buffer.address, buffer.pristine.address(), buffer.count, buffer.plan.scalar, {}, true});
  return helpers_.collect().at(0).mismatches == 0;
}

std::optional<std::string> Checker::weakness_of(const Reference& reference) {
  const LiveBuffer& buffer = reference.buffer();
  const Buffer& plan = buffer.plan;
  const bool poisoned = plan.access == Access::write;
  helpers_.survey({buffer.address, buffer.count, 1, plan.scalar, poisoned});
  const Tally found = helpers_.collect().at(0);
  const auto largest = same_bits<double>(found.largest_magnitude);

  if (found.written == 0)
    return fmt::format("writes nothing to {}; if the kernel adds to it, use `access: read_write`",
                       plan.name);
  if (found.not_a_number == found.written)
    return fmt::format("writes only NaN to {}; check the inputs' `fill`", plan.name);
  if (is_unchanged(buffer))
    return fmt::format("leaves {} unchanged; if it is an input, use `access: read`", plan.name);
  if (largest == 0)
    return fmt::format("writes only zeros to {}; check the inputs' `fill`", plan.name);
  if (!plan.scales_absolute && largest < 100 * plan.tolerance.absolute) {
    return fmt::format(
        "writes values of at most {:g} to {}, close to the absolute tolerance of {:g}; lower it",
        largest, plan.name, plan.tolerance.absolute);
  }
  if (2 * found.not_a_number > found.written)
    return fmt::format("writes mostly NaN to {}; check the inputs' `fill`", plan.name);
  if (plan.check == Check::sum && !is_finite(found.floating_sum))
    return fmt::format("gives {} a sum that is not finite; check the inputs' `fill`", plan.name);
  if (plan.check == Check::elements && found.written < buffer.count * 3 / 4) {
    return fmt::format("writes only {} of the {} values of {}; check `count` and `threads`",
                       found.written, buffer.count, plan.name);
  }
  return std::nullopt;
}

PendingCheck Checker::check_guard(const LiveBuffer& buffer, bool after) {
  const CUdeviceptr guard =
      after ? buffer.address + buffer.bytes() : buffer.address - buffer.guard_before;
  const Scalar scalar = buffer.plan.scalar;
  const std::uint64_t count = (after ? buffer.guard_after : buffer.guard_before) / size_of(scalar);
  const std::size_t place =
      helpers_.compare({guard, buffer.guard_pattern.address(), count, scalar, {}, true});
  return [=, this, &buffer](const std::vector<Tally>& tallies) -> std::optional<Fault> {
    if (tallies[place].mismatches == 0) return std::nullopt;
    const std::uint64_t first = ~tallies[place].first_mismatch_inverted;
    const Buffer& plan = buffer.plan;
    const std::string index =
        after ? std::to_string((buffer.count + first) / plan.lanes)
              : fmt::format("-{}", (count - first + plan.lanes - 1) / plan.lanes);
    return Fault{fmt::format("wrote {} of {}, which has {} elements: {}[{}] became {}",
                             after ? "past the end" : "before the start", plan.name,
                             buffer.count / plan.lanes, plan.name, index,
                             describe_element(plan, guard, first, helpers_.stream())),
                 {Mismatch::Kind::stray_write}};
  };
}

std::vector<PendingCheck> Checker::check_guards() {
  std::vector<PendingCheck> pending;
  for (const LiveBuffer& buffer : buffers_.all()) {
    if (buffer.guard_after > 0) pending.push_back(check_guard(buffer, true));
    if (buffer.guard_before > 0) pending.push_back(check_guard(buffer, false));
  }
  return pending;
}

PendingCheck Checker::check_input(const LiveBuffer& buffer) {
  const CUdeviceptr pristine = buffer.pristine.address();
  const std::size_t place =
      helpers_.compare({buffer.address, pristine, buffer.count, buffer.plan.scalar, {}, true});
  return [=, this, &buffer](const std::vector<Tally>& tallies) -> std::optional<Fault> {
    if (tallies[place].mismatches == 0) return std::nullopt;
    return Fault{"changed a `read` buffer: " +
                     describe_mismatch(buffer, pristine, tallies[place], helpers_.stream()),
                 {Mismatch::Kind::stray_write}};
  };
}

std::optional<Fault> Checker::first_fault(const std::vector<PendingCheck>& pending) {
  const std::vector<Tally> tallies = helpers_.collect();
  for (const PendingCheck& check : pending) {
    if (std::optional<Fault> fault = check(tallies)) return fault;
  }
  return std::nullopt;
}

std::optional<Fault> Checker::find_fault(const UserKernel& kernel) {
  std::vector<PendingCheck> pending = check_guards();
  for (const LiveBuffer& buffer : buffers_.all()) {
    if (buffer.plan.access == Access::read && buffer.address != 0)
      pending.push_back(check_input(buffer));
  }
  for (Reference& reference : references_) {
    if (reference.is_set() && reference.buffer().address != 0) reference.compare(false, pending);
  }
  if (std::optional<Fault> fault = first_fault(pending)) return fault;
  return variables_.find_fault(kernel);
}

std::vector<Tally::Count> Checker::checksums() {
  const auto add = [&](const Memory& memory) {
    if (memory.size() > 0) helpers_.checksum(memory);
  };
  for (const LiveBuffer& buffer : buffers_.all()) {
    add(buffer.pristine);
    add(buffer.guard_pattern);
  }
  for (const Reference& reference : references_) add(reference.memory());
  std::vector<Tally::Count> sums;
  for (const Tally& tally : helpers_.collect()) sums.push_back(tally.integer_sum);
  return sums;
}

bool Checker::is_intact() { return checksums() == checksums_; }

void Checker::note_start(const Probe& probe) {
  std::map<std::size_t, Memory> earlier = std::exchange(starts_, {});
  for (const VariedInput& input : probe.inputs) {
    const LiveBuffer& buffer = buffers_.all().at(input.buffer);
    if (!buffer.plan.is_checked_output() || buffer.address == 0) continue;
    Memory& start = starts_[input.buffer] = std::move(earlier[input.buffer]);
    if (start.size() < buffer.bytes()) start = Memory(buffer.bytes(), helpers_.stream());
    copy_on_device(start.address(), buffer.address, buffer.bytes(), helpers_.stream());
  }
}

OutputSummary Checker::summary_of(const Reference& kept, CUdeviceptr start, Tolerance tolerance) {
  const LiveBuffer& buffer = kept.buffer();
  const Buffer& plan = buffer.plan;
  const bool poisoned = plan.access == Access::write;
  const ValueProfile written =
      poison_is_distinct(plan)
          ? kept.profile()
          : helpers_.profile({buffer.address, buffer.count, plan.scalar, plan.lanes, poisoned,
                              poisoned ? ProfileTask::Of::values : ProfileTask::Of::changed_values,
                              start, tolerance});
  OutputSummary summary{plan.name, plan.check == Check::sum, buffer.count, written.informative};
  summary.not_finite = written.values - written.finite;
  if (summary.is_summed && summary.not_finite > 0) summary.informative = 0;
  return summary;
}

std::vector<OutputSummary> Checker::keep(const UserKernel& kernel, const Probe& probe) {
  const bool planted = std::ranges::any_of(
      probe.inputs, [](const VariedInput& each) { return !each.plants.empty(); });
  std::vector<OutputSummary> summaries = kept_variables_.take(kernel);
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    const LiveBuffer& buffer = kept_[i].buffer();
    if (buffer.address == 0) continue;
    const Tolerance own = references_[i].is_set() ? references_[i].tolerance() : Tolerance();
    kept_[i].take(planted ? Reference::Leeway::planted : Reference::Leeway::rounding, own);
    const auto start = starts_.find(buffer.index);
    summaries.push_back(summary_of(
        kept_[i], (start != starts_.end() ? start->second : buffer.pristine).address(), own));
  }
  return summaries;
}

std::optional<Fault> Checker::find_stray_write() { return first_fault(check_guards()); }

std::optional<Fault> Checker::compare_with_kept(const UserKernel& kernel, const Probe& probe) {
  const std::vector<std::string>& only = probe.only_outputs;
  std::vector<PendingCheck> pending = check_guards();
  for (Reference& kept : kept_) {
    const bool wanted = only.empty() || std::ranges::count(only, kept.buffer().plan.name) > 0;
    if (wanted && kept.is_set() && kept.buffer().address != 0)
      kept.compare(probe.zero_outputs, pending);
  }
  if (std::optional<Fault> fault = first_fault(pending)) return fault;
  return kept_variables_.find_fault(kernel, only);
}

bool Checker::widen_kept() {
  bool any = false;
  for (Reference& kept : kept_) {
    if (kept.is_set() && kept.widen()) any = true;
  }
  return any;
}

std::vector<OutputSummary> Checker::distances_from_kept() {
  std::vector<OutputSummary> summaries;
  for (Reference& kept : kept_) {
    if (kept.is_set())
      summaries.push_back({.name = kept.buffer().plan.name, .change = kept.distance()});
  }
  return summaries;
}

}  // namespace launchtune
