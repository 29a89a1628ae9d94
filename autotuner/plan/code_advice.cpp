#include "plan/code_advice.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/compile/names.h"
#include "plan/compile/ptx.h"

namespace launchtune {

std::optional<PtxUses> uses_of(const Variant& variant, BuildQueue& queue) {
  if (is_cubin(variant.unit.source) || queue.toolchain().nvcc.empty()) return std::nullopt;
  const Build build = queue.request(variant.unit.front_end(), true);
  const std::string& ptx = build.get().cubin;
  const std::vector<std::string> entries =
      symbols_named(ptx_entries(ptx), variant.unit, variant.entry);
  if (entries.size() != 1) return std::nullopt;
  return uses_of(ptx, entries[0]);
}

std::vector<std::string> unset_variables(const Variant& variant, BuildQueue& queue) {
  std::vector<std::string> unset;
  for (std::size_t i = 0; i < variant.variables.size(); ++i) {
    const Variable& variable = variant.binary->variables[i];
    if (variable.all_zero && variant.variables[i].config_name.empty())
      unset.push_back(variable.name);
  }
  const std::optional<PtxUses> uses = unset.empty() ? std::nullopt : uses_of(variant, queue);
  if (uses && uses->is_complete)
    std::erase_if(unset, [&](const std::string& name) { return !uses->variables.contains(name); });
  return unset;
}

std::string likely_cause_of_fault(const Variant& variant, const Launch& launch,
                                  const ContextLimits& limits, BuildQueue& queue) {
  const PtxUses uses = uses_of(variant, queue).value_or(PtxUses());
  if (uses.has_dynamic_shared && launch.shared_bytes == 0)
    return "the kernel uses dynamic shared memory and was given 0 bytes, so set `shared_bytes`";
  if (uses.synchronises_grid && !launch.mode.cooperative)
    return "the kernel synchronises its grid, so it needs `cooperative: true`, and a grid that the "
           "GPU holds at once";
  if (uses.uses_cluster && !launch.mode.is_clustered())
    return "the kernel works in thread block clusters, so give their size as `cluster`";
  if (uses.is_recursive) {
    return fmt::format(
        "the kernel is recursive and its stack has {}, so raise `limits.stack` to what your "
        "program sets",
        describe_bytes(limits.stack_bytes));
  }
  if (!variant.binary->uses_heap) return "";
  return fmt::format(
      "the kernel may allocate from the device heap, which has {}, so raise `limits.heap` to what "
      "your program sets",
      describe_bytes(limits.heap_bytes));
}

}  // namespace launchtune
