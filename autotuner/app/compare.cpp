#include "app/compare.h"

#include "results/json/run_json.h"

namespace launchtune {

CompareResult compare_stored(const CompareInputs& inputs, const Feedback& feedback) {
  const std::optional<Run> winners = load_winners(inputs.winners, feedback);
  CompareOptions rules = inputs.rules;
  rules.thresholds = parse_thresholds(inputs.thresholds);
  rules.winners = winners ? &*winners : nullptr;

  auto base = std::make_unique<const Run>(load_run(inputs.base));
  auto next = std::make_unique<const Run>(load_run(inputs.next));
  Comparison comparison = compare(*base, inputs.base, *next, inputs.next, rules);
  if (base->started == next->started && base->phases_s == next->phases_s)
    comparison.warnings.emplace_back("The base and the new run are the same run.");
  return {std::move(base), std::move(next), std::move(comparison)};
}

}  // namespace launchtune
