#include "results/analysis/tuned_run.h"

#include <algorithm>

namespace launchtune {
namespace {

void recommend_choice(const TunedKernel& kernel, Sweep& sweep) {
  const std::size_t best = kernel.row.value_or(sweep.baseline);
  const std::optional<Timing>& own = sweep.rows[sweep.baseline].time;
  if (!sweep.verdict || !own || best >= sweep.rows.size() || !sweep.rows[best].time) return;
  Verdict& verdict = *sweep.verdict;
  if (!kernel.swap || !kernel.swap->changes.at(0).carveout_percent) sweep.challenge.reset();
  if (best != verdict.best) sweep.other_caches.clear();
  verdict.best = best;
  verdict.speedup = own->median / sweep.rows[best].time->median;
  verdict.chosen_in_program = true;
}

}  // namespace

Run with_choices(const Tuning& tuning, Run sweeps) {
  for (Sweep& sweep : sweeps.sweeps) {
    const auto kernel = std::ranges::find(tuning.kernels, sweep.kernel, &TunedKernel::sweep);
    if (kernel != tuning.kernels.end()) recommend_choice(*kernel, sweep);
  }
  return sweeps;
}

}  // namespace launchtune
