#include "results/report/comparison.h"

#include <algorithm>

#include "cli/console.h"
#include "app/setup.h"
#include "results/json/run_json.h"

namespace launchtune {

int compare_command(const CompareCommand& options) {
  const auto allows = [&](const char* what) { return std::ranges::count(options.allowed, what) > 0; };
  const std::optional<Run> winners = load_winners(options.winners);
  CompareOptions rules{.thresholds = parse_thresholds(options.thresholds), .kernels = options.kernels};
  if (!options.only.empty()) rules.only = options.only == "baseline" ? Role::baseline : Role::winner;
  rules.winners = winners ? &*winners : nullptr;
  rules.other_gpu = allows("gpu");
  rules.other_cache = allows("cache");
  rules.other_outputs = allows("outputs");
  rules.strict = options.strict;

  const Run base = load_run(options.base);
  const Run next = load_run(options.next);
  Comparison comparison = compare(base, options.base, next, options.next, rules);
  if (base.started == next.started && base.phases_s == next.phases_s)
    comparison.warnings.emplace_back("The base and the new run are the same run.");

  if (options.format == "json" || options.format == "junit") {
    print_result(options.format == "json" ? to_json(comparison) : to_junit(comparison));
    for (const std::string& warning : comparison.warnings) print_note("warning: " + warning);
  } else {
    print_result(options.format == "md" ? to_markdown(comparison) : to_text(comparison));
  }
  return comparison.failures() > 0 ? kFinding : kFine;
}

}  // namespace launchtune
