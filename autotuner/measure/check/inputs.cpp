#include "measure/check/inputs.h"

#include <algorithm>

namespace launchtune {
namespace {

constexpr std::uint64_t kFewestInputValues = 32;
/// A constant floating buffer that is updated in place is data from this length, and below it a set
/// of accumulators.
constexpr std::uint64_t kFewestUpdatedValues = 4096;

bool is_declared_random(const Buffer& buffer) {
  return buffer.fill.kind == Fill::Kind::uniform || buffer.fill.kind == Fill::Kind::normal;
}

bool is_constant(const ValueProfile& values) { return values.low == values.high; }

bool is_monotone(const ValueProfile& values) {
  return !is_constant(values) && (values.ascents == 0 || values.descents == 0);
}

bool is_accumulator(const Buffer& buffer, const ValueProfile& values) {
  return buffer.access == Access::read_write && is_constant(values) &&
         (!is_floating(buffer.scalar) || buffer.check != Check::elements ||
          buffer.least_count < kFewestUpdatedValues);
}

bool can_be_varied(const Buffer& buffer, const ValueProfile& values) {
  return buffer.access != Access::write && buffer.least_count >= kFewestInputValues &&
         !buffer.holds_structs && values.finite > 0 &&
         (values.pointers == 0 || is_declared_random(buffer)) && !is_accumulator(buffer, values);
}

/// Offsets rise, and indices reach into the upper half of some buffer. -1 often stands for none.
bool could_be_indices(const BufferSet& buffer_set, const ValueProfile& values) {
  if (values.low < -1 || is_constant(values)) return false;
  return is_monotone(values) || std::ranges::any_of(buffer_set.buffers, [&](const Buffer& other) {
           const double elements = static_cast<double>(other.capacity) / other.lanes;
           return values.high > elements / 2 && values.high <= elements;
         });
}

/// Sorted stretches, runs of equal values and exact zeros are rare in measured or random floating
/// data.
bool has_structure(const Buffer& buffer, const ValueProfile& values) {
  if (is_constant(values)) return false;
  const bool mostly_unset =
      buffer.access == Access::read_write && 10 * values.zeros > 9 * values.values;
  if (mostly_unset) return false;
  return 4 * std::min(values.ascents, values.descents) < values.values ||
         100 * values.zeros > values.values;
}

ProbedInput::Kind kind_of(const BufferSet& buffer_set, const Buffer& buffer,
                          const ValueProfile& values) {
  using Kind = ProbedInput::Kind;
  if (!is_floating(buffer.scalar) && could_be_indices(buffer_set, values)) return Kind::index;
  if (is_declared_random(buffer)) return Kind::free;
  return is_floating(buffer.scalar) && !has_structure(buffer, values) ? Kind::free
                                                                      : Kind::structured;
}

Variation fresh_values(const Buffer& buffer, const ValueProfile& values) {
  Variation fresh{.source = Variation::Source::resampled, .count = buffer.least_count};
  fresh.low = values.low;
  fresh.high = values.high;
  if (values.typical > 0) fresh.typical = values.typical;
  if (buffer.fill.kind == Fill::Kind::uniform || is_constant(values))
    fresh.source = Variation::Source::uniform;
  if (!is_constant(values)) return fresh;
  // A constant has no range, so it gets one that keeps its sign and does not exceed it.
  const double other_end = values.low == 0              ? 1
                           : is_floating(buffer.scalar) ? values.low / 2
                                                        : std::trunc(values.low / 2);
  fresh.low = std::min(values.low, other_end);
  fresh.high = std::max(values.high, other_end);
  return fresh;
}

}  // namespace

std::vector<ProbedInput> find_inputs(const BufferSet& buffer_set,
                                     const std::vector<ValueProfile>& profiles) {
  std::vector<ProbedInput> inputs;
  for (std::size_t i = 0; i < buffer_set.buffers.size(); ++i) {
    const Buffer& buffer = buffer_set.buffers[i];
    const ValueProfile& values = profiles.at(i);
    if (!can_be_varied(buffer, values)) continue;
    inputs.push_back({i, kind_of(buffer_set, buffer, values), buffer.scalar, is_monotone(values),
                      fresh_values(buffer, values)});
  }
  std::ranges::stable_sort(inputs, std::greater(),
                           [](const ProbedInput& each) { return each.fresh.count; });
  return inputs;
}

Probe with_nudge(Probe probe, const std::vector<ProbedInput>& inputs, Variation::Nudge nudge,
                 std::uint64_t seed) {
  for (const ProbedInput& input : inputs) {
    if (!is_floating(input.scalar)) continue;
    auto varied = std::ranges::find(probe.inputs, input.buffer, &VariedInput::buffer);
    if (varied == probe.inputs.end()) {
      varied = probe.inputs.insert(varied, {input.buffer, input.fresh});
      varied->variation.source = Variation::Source::own;
    }
    varied->variation.nudge = nudge;
    varied->variation.nudge_seed = random_bits(seed, input.buffer);
  }
  return probe;
}

}  // namespace launchtune
