#include "tune/cross_check.h"

#include <fmt/core.h>

namespace launchtune {
namespace {

bool built_by_nvrtc(const Variant& variant) {
  return variant.binary && variant.binary->resources.compiler == "nvrtc";
}

Unit for_nvcc(const Variant& variant) {
  Unit unit = variant.unit;
  unit.compiler = CompilerChoice::nvcc;
  return unit;
}

/// How nvcc's code differs, or "" if it does not.
std::string difference(const Variant& variant, BuildQueue& queue) {
  try {
    const Unit unit = for_nvcc(variant);
    const Build build = queue.request(unit);
    if (build.get().cubin.empty()) return "nvcc cannot compile it: " + first_error(build.get());
    const Binary shipped = describe_kernel(build.get(), unit, variant.entry, {});
    const Binary& timed = *variant.binary;
    if (shipped.resources.registers == timed.resources.registers)
      return shipped.facts.instructions_hash == timed.facts.instructions_hash
                 ? ""
                 : "nvcc compiles it to different code";
    return fmt::format("nvcc compiles it to different code, with {} registers against {}",
                       shipped.resources.registers, timed.resources.registers);
  } catch (const Error& error) {
    return fmt::format("nvcc could not confirm its code: {}", error.what());
  }
}

}  // namespace

void start_nvcc_build(const SweepPlan& plan, std::size_t row, BuildQueue& queue) {
  if (built_by_nvrtc(plan.variant_of(row))) queue.request(for_nvcc(plan.variant_of(row)));
}

void start_nvcc_builds_ahead(const SweepPlan& plan, BuildQueue& queue) {
  if (plan.variants().size() > queue.jobs() || !built_by_nvrtc(plan.variant_of(plan.baseline())))
    return;
  for (const Variant& variant : plan.variants()) queue.request(for_nvcc(variant));
}

void compare_with_nvcc(const SweepPlan& plan, std::size_t best, Measurements& measured,
                       BuildQueue& queue) {
  for (const std::size_t row : {best, plan.baseline()}) {
    if (!built_by_nvrtc(plan.variant_of(row))) continue;
    const std::string found = difference(plan.variant_of(row), queue);
    if (found.empty()) continue;
    measured.warn(
        fmt::format("NVRTC built the {}, and {}. If you ship with nvcc, tune with `compile: "
                    "{{compiler: nvcc}}`.",
                    row == plan.baseline() ? "baseline" : "recommended row", found));
  }
}

}  // namespace launchtune
