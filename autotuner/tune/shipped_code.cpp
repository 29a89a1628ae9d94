#include "tune/shipped_code.h"

#include <fmt/core.h>

#include <set>

#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

/// A row this close to the best might pass it with the other compiler's code.
constexpr double kLeadingRatio = 1.1;

struct CodeDifference {
  std::string text;  ///< Empty if there is none.
  bool is_usable = false;
};

CodeDifference difference_of(const Variant& variant, BuildQueue& queue) {
  const std::optional<Unit> unit = shipped_unit(variant);
  if (!unit) return {};
  try {
    const Build build = queue.request(*unit);
    if (build.get().cubin.empty()) return {"nvcc cannot compile it: " + first_error(build.get())};
    const KernelFacts shipped = describe_kernel(build.get(), *unit, variant.entry, {}).facts;
    const KernelFacts& timed = variant.binary->facts;
    if (shipped.kernel_hash == timed.kernel_hash) return {};
    if (shipped.registers == timed.registers) return {"nvcc compiles it to different code", true};
    return {fmt::format("nvcc compiles it to different code, with {} registers against {}",
                        shipped.registers, timed.registers),
            true};
  } catch (const Error& error) {
    return {fmt::format("nvcc could not confirm its code: {}", error.what())};
  }
}

}  // namespace

void start_shipped_build(const SweepPlan& plan, std::size_t row, BuildQueue& queue, bool urgent) {
  if (const std::optional<Unit> unit = shipped_unit(plan.variant_of(row)))
    queue.request(*unit, urgent);
}

bool await_shipped_build(const SweepPlan& plan, std::size_t row, BuildQueue& queue,
                         double seconds) {
  const std::optional<Unit> unit = shipped_unit(plan.variant_of(row));
  if (!unit) return true;
  const Build build = queue.request(*unit, true);
  queue.wait_until([&] { return build.is_ready(); }, seconds);
  return build.is_ready();
}

void start_shipped_builds_ahead(const SweepPlan& plan, BuildQueue& queue) {
  const std::optional<Binary>& baseline = plan.variant_of(plan.baseline()).binary;
  if (plan.variants().size() > queue.jobs() || !baseline || baseline->resources.compiler != "nvrtc")
    return;
  for (const Variant& variant : plan.variants()) queue.request(variant.unit.as_shipped());
}

std::vector<std::size_t> rows_built_otherwise(const SweepPlan& plan, std::vector<std::size_t> rows,
                                              BuildQueue& queue) {
  if (plan.kernel().compile.compiler == CompilerChoice::nvrtc) return {};
  std::set<const Variant*> seen;
  std::erase_if(rows, [&](std::size_t row) { return !seen.insert(&plan.variant_of(row)).second; });
  for (const std::size_t row : rows) start_shipped_build(plan, row, queue, true);
  std::erase_if(
      rows, [&](std::size_t row) { return !difference_of(plan.variant_of(row), queue).is_usable; });
  return rows;
}

std::vector<std::size_t> leading_rows(const SweepPlan& plan, const Sweep& sweep,
                                      std::size_t most_variants) {
  std::vector<std::size_t> rows;
  std::set<const Variant*> variants;
  for (const std::size_t row : rows_by_time(sweep)) {
    const double best_us = sweep.rows[rows.empty() ? row : rows[0]].time->median;
    variants.insert(&plan.variant_of(row));
    if (sweep.rows[row].time->median > kLeadingRatio * best_us || variants.size() > most_variants)
      break;
    rows.push_back(row);
  }
  return rows;
}

void warn_of_other_code(const SweepPlan& plan, std::size_t best, Measurements& measured,
                        BuildQueue& queue) {
  for (const std::size_t row : {best, plan.baseline()}) {
    const Variant& variant = plan.variant_of(row);
    const std::string found = difference_of(variant, queue).text;
    if (found.empty()) continue;
    const char* which = row == plan.baseline() ? "baseline" : "recommended row";
    measured.warn(variant.binary->resources.compiler != "nvrtc"
                      ? fmt::format("The {} was not timed as a build of your file compiles it: {}.",
                                    which, found)
                      : fmt::format("NVRTC built the {}, and {}. If you ship with nvcc, tune with "
                                    "`compile: {{compiler: nvcc}}`.",
                                    which, found));
  }
}

}  // namespace launchtune
