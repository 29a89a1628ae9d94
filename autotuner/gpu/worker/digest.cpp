#include "gpu/worker/digest.h"

#include <fmt/core.h>

#include <cmath>

namespace launchtune {
namespace {

/// Of the sums themselves, which are taken in doubles and in no fixed order.
constexpr double kSummingError = 1e-11;

OutputDigest digest_of(const LiveBuffer& buffer, Tolerance tolerance, Helpers& helpers) {
  const Buffer& plan = buffer.plan;
  for (const SumTask::Signs signs :
       {SumTask::Signs::own, SumTask::Signs::random, SumTask::Signs::positive})
    helpers.sum({buffer.address, buffer.count, plan.scalar, poison_is_distinct(plan), signs});
  const std::vector<Tally> sums = helpers.collect();
  const std::uint64_t finite = sums.at(0).written;
  const bool by_element = plan.check == Check::elements;
  const double absolute =
      tolerance.absolute * static_cast<double>(plan.check == Check::sum ? plan.lanes : finite);
  return {plan.name, by_element ? finite : 0, sums[0].floating_sum,
          by_element ? sums[1].floating_sum : 0,
          absolute + (tolerance.relative + kSummingError) * sums[2].floating_sum};
}

}  // namespace

Outputs digest_outputs(const Buffers& buffers, const Checker& checker, Helpers& helpers) {
  Outputs outputs;
  for (const Reference& reference : checker.references()) {
    const LiveBuffer& buffer = reference.buffer();
    const Buffer& plan = buffer.plan;
    // Partial results that wrap have no sum that holds across blocks.
    const bool may_wrap =
        plan.check == Check::sum && !is_floating(plan.scalar) && is_unsigned(plan.scalar);
    if (!plan.expected.path.empty() || buffer.address == 0 || may_wrap) continue;
    OutputDigest digest = digest_of(buffer, reference.tolerance(), helpers);
    if (std::isfinite(digest.allowance)) outputs.buffers.push_back(std::move(digest));
  }
  for (const LiveBuffer& buffer : buffers.all()) {
    if (buffer.pristine.size() > 0) helpers.checksum(buffer.pristine);
  }
  for (const Tally& tally : helpers.collect())
    outputs.inputs += fmt::format("{:016x}", tally.integer_sum);
  return outputs;
}

}  // namespace launchtune
