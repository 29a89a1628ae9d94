// What a plan finds in the kernel and its config, and warns of.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/code_advice.h"
#include "plan/provenance.h"
#include "plan/sweep_plan.h"

namespace launchtune {

/// A kernel may synchronise only in some launches, so one that cannot be cooperative stays as it
/// is.
void SweepPlan::recognise_groups() {
  const Variant& baseline = variant_of(space_.baseline);
  if (!baseline.unit.scan->mentions_groups || kernel().capture) return;
  const PtxUses uses = uses_of(baseline, *queue_).value_or(PtxUses());
  if (uses.uses_cluster && !launch_of(space_.baseline).mode.is_clustered()) {
    warn(
        "The kernel works in thread block clusters, and the baseline is launched with none. Give "
        "their size as `cluster`.");
  }
  if (!uses.synchronises_grid || kernel().launch.cooperative) return;
  needs_cooperative_ = true;
  describe_row(space_.baseline);
  needs_cooperative_ = rows_[space_.baseline].status == Status::planned;
  warn(needs_cooperative_ ? "The kernel synchronises its grid, so it is tuned as a cooperative "
                            "launch. `cooperative: true` says so, and `false` turns it off."
                          : "The kernel may synchronise its grid, but the baseline's grid is too "
                            "large for a cooperative launch.");
}

std::string SweepPlan::likely_cause_of_fault() const {
  return launchtune::likely_cause_of_fault(variant_of(space_.baseline), launch_of(space_.baseline),
                                           buffer_set_.limits, *queue_);
}

void SweepPlan::add_warnings() {
  const KernelSpec& kernel = *space_.kernel;
  for (std::size_t i = 0;
       kernel.compile.project && i < kernel.compile.project->flags.warnings.size(); ++i)
    warn(kernel.compile.project->flags.warnings[i]);
  for (std::size_t i = 0; kernel.capture && i < kernel.capture->warnings.size(); ++i)
    warn(kernel.capture->warnings[i]);
  if (!kernel.launch.warning.empty()) warn(kernel.launch.warning);
  if (is_cubin(kernel.launch.source))
    warn(
        "Only block sizes are swept, since register caps need the source or its PTX. Name the .cu "
        "file under "
        "`source`, or capture with --source.");
  if (kernel.registration && !registered_) {
    warn(
        "A plan does not run the registration, so its arguments are unchecked, and occupancy "
        "allows only for the config's `shared_bytes`.");
    return;
  }
  const std::vector<std::string> unset = unset_variables(variant_of(space_.baseline), *queue_);
  if (!unset.empty()) {
    warn(fmt::format("Nothing initialises {}, so the kernel sees zeros. Give each its value {}.",
                     join(unset, ", "),
                     registered_ ? "with state.symbol(); cudaMemcpyToSymbol writes another module"
                                 : "under `symbols`"));
  }
  if (std::ranges::none_of(buffer_set_.buffers, &Buffer::is_checked_output) && !has_own_check() &&
      !has_variables()) {
    warn(fmt::format(
        "No output is checked, so a wrong configuration could win. {}.",
        registered_ ? "Declare one with state.output()" : "Give an output buffer `access: write`"));
  }
}

void SweepPlan::close_compilation() {
  first_row_with_.clear();
  facts_.origin = origin_of(*this);
  for (const std::string& found : redefined_macros(*this))
    warn(fmt::format("{}, so from there on the code does not have the value that a row shows. {}",
                     found, kGuardTheDefault));
  for (const std::string& name : idle_parameters(*this)) {
    warn(
        fmt::format("The parameter {} changes nothing: every value gives the same code and launch. "
                    "Check its spelling, and that the source uses it for this kernel.",
                    name));
  }
}

}  // namespace launchtune
