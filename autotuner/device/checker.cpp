#include "device/checker.h"

#include <fmt/core.h>

#include "base/elements.h"

namespace launchtune {
namespace {

using Fault = std::optional<std::string>;
using Tallies = std::vector<Tally>;

std::string lane_suffix(const Buffer& plan, std::uint64_t lane) {
  return plan.lanes > 1 ? fmt::format(".{}", "xyzw"[lane]) : "";
}

std::string describe_bits(Scalar scalar, std::uint64_t bits) {
  if (scalar == Scalar::f64) return fmt::format("{}", to_double(scalar, bits));
  if (is_floating(scalar)) return fmt::format("{}", static_cast<float>(to_double(scalar, bits)));
  return is_unsigned(scalar) ? std::to_string(bits) : std::to_string(widen(scalar, bits));
}

}  // namespace

Checker::Checker(const Buffers& buffers, Helpers& helpers) : buffers_(buffers), helpers_(helpers) {
  for (const LiveBuffer& buffer : buffers.all()) {
    const FileData& file = buffer.plan.expected;
    references_.push_back(
        {file.path.empty() ? Memory() : load_file(file, buffer.plan.scalar, helpers.stream()), file.count});
  }
  checksums_ = checksums();
}

std::vector<std::string> Checker::adopt() {
  std::vector<std::string> doubts;
  for (std::size_t i = 0; i < references_.size(); ++i) {
    const LiveBuffer& buffer = buffers_.all()[i];
    if (!buffer.plan.is_checked_output() || !buffer.plan.expected.path.empty()) continue;
    references_[i] = {Memory(buffer.bytes(), helpers_.stream()), buffer.count};
    copy_on_device(references_[i].memory.address(), buffer.address, buffer.bytes(), helpers_.stream());
    if (Fault doubt = doubt_about(buffer)) doubts.push_back(std::move(*doubt));
  }
  checksums_ = checksums();
  return doubts;
}

bool Checker::is_unchanged(const LiveBuffer& buffer) {
  if (buffer.plan.access != Access::read_write || buffer.address == 0) return false;
  helpers_.compare({buffer.address, buffer.pristine.address(), buffer.count, buffer.plan.scalar, {}, true});
  return helpers_.collect().at(0).mismatches == 0;
}

Fault Checker::doubt_about(const LiveBuffer& buffer) {
  const Buffer& plan = buffer.plan;
  const bool poisoned = plan.access == Access::write;
  helpers_.survey({buffer.address, buffer.count, 1, plan.scalar, poisoned});
  const Tally found = helpers_.collect().at(0);
  const auto largest = same_bits<double>(found.largest_magnitude);

  if (found.written == 0)
    return fmt::format("writes nothing to {}; if the kernel adds to it, use `access: read_write`", plan.name);
  if (found.not_a_number == found.written)
    return fmt::format("writes only NaN to {}; check the inputs' `fill`", plan.name);
  if (is_unchanged(buffer)) return fmt::format("leaves {} unchanged; if it is an input, use `access: read`", plan.name);
  if (largest == 0) return fmt::format("writes only zeros to {}; check the inputs' `fill`", plan.name);
  if (largest < 100 * plan.tolerance.absolute) {
    return fmt::format("writes values of at most {:g} to {}, close to the absolute tolerance of {:g}; lower it",
                       largest, plan.name, plan.tolerance.absolute);
  }
  if (2 * found.not_a_number > found.written)
    return fmt::format("writes mostly NaN to {}; check the inputs' `fill`", plan.name);
  if (plan.check == Check::elements && found.written < buffer.count * 3 / 4) {
    return fmt::format("writes only {} of the {} values of {}; check `count` and `threads`", found.written,
                       buffer.count, plan.name);
  }
  return std::nullopt;
}

std::string Checker::element_at(const LiveBuffer& buffer, CUdeviceptr base, std::uint64_t index) {
  const Scalar scalar = buffer.plan.scalar;
  std::uint64_t bits = 0;
  download(&bits, base + index * size_of(scalar), size_of(scalar), helpers_.stream());
  return buffer.plan.access == Access::write && is_poison(scalar, bits) ? "unwritten" : describe_bits(scalar, bits);
}

Checker::Judge Checker::judge_guard(const LiveBuffer& buffer, bool after) {
  const CUdeviceptr guard = after ? buffer.address + buffer.bytes() : buffer.address - buffer.guard_before;
  const Scalar scalar = buffer.plan.scalar;
  const std::uint64_t count = (after ? buffer.guard_after : buffer.guard_before) / size_of(scalar);
  const std::size_t place = helpers_.compare({guard, buffer.guard_pattern.address(), count, scalar, {}, true});
  return [=, this, &buffer](const Tallies& tallies) -> Fault {
    if (tallies[place].mismatches == 0) return std::nullopt;
    const std::uint64_t first = ~tallies[place].first_mismatch_inverted;
    const Buffer& plan = buffer.plan;
    const std::string index = after ? std::to_string((buffer.count + first) / plan.lanes)
                                    : fmt::format("-{}", (count - first + plan.lanes - 1) / plan.lanes);
    return fmt::format("wrote {} of {}, which has {} elements: {}[{}] became {}",
                       after ? "past the end" : "before the start", plan.name, buffer.count / plan.lanes, plan.name,
                       index, element_at(buffer, guard, first));
  };
}

Checker::Judge Checker::judge_elements(const LiveBuffer& buffer, CUdeviceptr reference) {
  const Buffer& plan = buffer.plan;
  const bool input = plan.access == Access::read;
  const std::size_t place = helpers_.compare(
      {buffer.address, reference, buffer.count, plan.scalar, plan.tolerance, input, poison_is_distinct(plan)});
  return [=, this, &buffer, &plan](const Tallies& tallies) -> Fault {
    if (tallies[place].mismatches == 0) return std::nullopt;
    const std::uint64_t first = ~tallies[place].first_mismatch_inverted;
    return fmt::format("{}{}[{}]{} is {}, expected {} ({} of {} values differ)",
                       input ? "changed a `read` buffer: " : "", plan.name, first / plan.lanes,
                       lane_suffix(plan, first % plan.lanes), element_at(buffer, buffer.address, first),
                       element_at(buffer, reference, first), tallies[place].mismatches, buffer.count);
  };
}

Checker::Judge Checker::judge_sum(const LiveBuffer& buffer, const Reference& reference, unsigned lane) {
  const Buffer& plan = buffer.plan;
  const auto sum_of = [&](CUdeviceptr address, std::uint64_t count) {
    return helpers_.survey({address + std::uint64_t{lane} * size_of(plan.scalar), count - lane, plan.lanes, plan.scalar,
                            poison_is_distinct(plan)});
  };
  const std::size_t own = sum_of(buffer.address, buffer.count);
  const std::size_t expected = sum_of(reference.memory.address(), reference.count);
  return [=, &plan](const Tallies& tallies) -> Fault {
    const Scalar wide = is_floating(plan.scalar) ? Scalar::f64 : is_unsigned(plan.scalar) ? Scalar::u64 : Scalar::i64;
    const auto bits = [&](std::size_t place) -> std::uint64_t {
      return wide == Scalar::f64 ? same_bits<std::uint64_t>(tallies[place].floating_sum) : tallies[place].integer_sum;
    };
    // A 32-bit hash or counter wraps in each partial result, so only the sum's low bits can agree.
    const bool wraps_alike = plan.scalar == Scalar::u32 && ((bits(own) ^ bits(expected)) & mask_of(Scalar::u32)) == 0;
    if (wraps_alike || elements_match(wide, bits(own), bits(expected), plan.tolerance, false)) return std::nullopt;
    return fmt::format("the sum of {}{} is {}, expected {}", plan.name, lane_suffix(plan, lane),
                       describe_bits(wide, bits(own)), describe_bits(wide, bits(expected)));
  };
}

Fault Checker::find_fault() {
  std::vector<Judge> judges;
  for (const LiveBuffer& buffer : buffers_.all()) {
    if (buffer.guard_after > 0) judges.push_back(judge_guard(buffer, true));
    if (buffer.guard_before > 0) judges.push_back(judge_guard(buffer, false));
    if (buffer.plan.access == Access::read && buffer.address != 0)
      judges.push_back(judge_elements(buffer, buffer.pristine.address()));
  }
  for (std::size_t i = 0; i < references_.size(); ++i) {
    const LiveBuffer& buffer = buffers_.all()[i];
    if (references_[i].count == 0 || buffer.address == 0) continue;
    if (buffer.plan.check == Check::elements) judges.push_back(judge_elements(buffer, references_[i].memory.address()));
    for (unsigned lane = 0; buffer.plan.check == Check::sum && lane < buffer.plan.lanes; ++lane) {
      judges.push_back(judge_sum(buffer, references_[i], lane));
    }
  }
  const Tallies tallies = helpers_.collect();
  for (const Judge& judge : judges) {
    if (Fault fault = judge(tallies)) return fault;
  }
  return std::nullopt;
}

std::vector<Tally::Count> Checker::checksums() {
  for (std::size_t i = 0; i < references_.size(); ++i) {
    const LiveBuffer& buffer = buffers_.all()[i];
    for (const Memory* memory : {&buffer.pristine, &buffer.guard_pattern, &std::as_const(references_[i].memory)}) {
      if (memory->size() > 0) helpers_.checksum(*memory);
    }
  }
  std::vector<Tally::Count> sums;
  for (const Tally& tally : helpers_.collect()) sums.push_back(tally.integer_sum);
  return sums;
}

bool Checker::is_intact() { return checksums() == checksums_; }

}  // namespace launchtune
