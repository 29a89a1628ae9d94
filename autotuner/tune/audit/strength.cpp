#include "tune/audit/strength.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace launchtune {
namespace {

/// Fewer outputs than this can agree by luck.
constexpr std::uint64_t kFewestTellingValues = 32;
constexpr std::uint64_t kSparsest = 4096;

/// The later half, since a launch with little work does the start of it.
bool notices_plants(Prober& prober, const Domain& domain) {
  return std::ranges::any_of(domain.extremes, [&](const Extreme& extreme) {
    const std::uint64_t count = domain.inputs[extreme.input].fresh.count;
    return prober.notices(
        planted_probe(domain.inputs, extreme, {}),
        planted_probe(domain.inputs, extreme, random_places(count / 2, count, 16)));
  });
}

bool notices_half_a_grid(Prober& prober, const Domain& domain) {
  const Probe whole = fresh_probe(domain.inputs, 0);
  Probe half = whole;
  half.grid = halved(prober.trusted().grid);
  return volume(half.grid) > 0 && prober.notices(whole, half);
}

bool ignores_its_input(Prober& prober, const BufferSet& buffer_set, const Domain& domain) {
  const auto is_read = [&](const ProbedInput& input) {
    return buffer_set.buffers[input.buffer].access == Access::read;
  };
  return std::ranges::any_of(domain.inputs, is_read) &&
         !prober.notices({}, fresh_probe(domain.inputs, 0));
}

bool has_long_input(const BufferSet& buffer_set) {
  return std::ranges::any_of(buffer_set.buffers, [](const Buffer& buffer) {
    return buffer.access != Access::write && buffer.least_count >= kSparsest;
  });
}

/// For a check that compares something: why that is too little, with the remedy.
std::optional<std::pair<std::string, std::string>> find_blind_spot(Prober& prober,
                                                                   const SweepPlan& plan,
                                                                   const Domain& domain,
                                                                   std::uint64_t values) {
  const bool captured = plan.kernel().capture.has_value();
  const auto threads =
      static_cast<std::uint64_t>(volume(prober.trusted().grid) * volume(prober.trusted().block));
  const OutputSummary& fullest =
      *std::ranges::max_element(domain.outputs, {}, &OutputSummary::informative);
  const bool is_sparse = std::ranges::all_of(domain.outputs, [&](const OutputSummary& output) {
    return output.informative == 0 || 2 * output.informative <= std::min(output.count, threads);
  });
  if (is_sparse &&
      (kSparsest * fullest.informative <= fullest.count || !notices_half_a_grid(prober, domain))) {
    return std::pair(
        fmt::format("the launch changes only {} of the {} values of {}", fullest.informative,
                    fullest.count, fullest.name),
        captured ? "capture a launch that does more of the work, with --launch costliest"
                 : "give arguments and data under which the kernel writes most of its output");
  }
  if (values < kFewestTellingValues && has_long_input(plan.buffer_set())) {
    return std::pair(fmt::format("the kernel reduces its input to {}, and the audit could not show "
                                 "that every part of the input counts",
                                 counted(values, "value")),
                     "give the input a random `fill`, or check a larger output as well");
  }
  if (ignores_its_input(prober, plan.buffer_set(), domain)) {
    return std::pair("the output is the same whatever the input holds",
                     "check the scalar arguments, and give the inputs a `fill` in the range that "
                     "the kernel expects");
  }
  return std::nullopt;
}

}  // namespace

Strength assess_strength(Prober& prober, const SweepPlan& plan, const Domain& domain) {
  std::uint64_t values = 0;
  for (const OutputSummary& output : domain.outputs) values += output.informative;
  if (plan.has_own_check()) return {values};
  if (!domain.obstacle.empty()) {
    return {0, fmt::format("the audit could not run the baseline ({})", domain.obstacle),
            "if the GPU is full, make the problem smaller; --audit off ranks by the check alone"};
  }
  if (domain.outputs.empty())
    return {0, "no output is checked",
            "give an output buffer `access: write`, and a `check` other than `none`"};
  if (values == 0) {
    return {
        0,
        "every output is unchanged, NaN, a sum that is not finite, or within the tolerance of zero",
        "check the inputs' `fill`, and each output's `access` and `tolerance`"};
  }
  if (!domain.unproven.empty() && (domain.inputs.empty() || values < kSparsest)) {
    const std::string names = join(domain.unproven, ", ");
    return {values,
            fmt::format("no other block agrees with the baseline on other values of {}", names),
            fmt::format("if any values are valid in {}, give it a random `fill`", names)};
  }
  const auto blind_spot = find_blind_spot(prober, plan, domain, values);
  const bool has_only_flags = domain.flags.size() == domain.outputs.size();
  if (!blind_spot || has_only_flags || notices_plants(prober, domain)) return {values};
  return {values, blind_spot->first, blind_spot->second};
}

}  // namespace launchtune
