// The table that a report of several kernels starts with.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "results/analysis/ladder.h"
#include "results/report/occupancy_words.h"
#include "results/report/table.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

std::vector<std::string> summary_of(const Run& run, const Sweep& sweep) {
  const std::string label = printable(label_of(sweep));
  if (sweep.shipped) {
    const std::optional<Timing>& time = sweep.rows[sweep.shipped->row].time;
    return {label, describe_shipped(sweep), time ? describe_time(time->median) : "failed", "", ""};
  }
  if (!sweep.verdict)
    return {label, run.kind == RunKind::plan ? "" : "nothing is ranked", "", "", ""};

  const Row& row = sweep.rows[winning_row(sweep)];
  const std::optional<StepIndex> step = winning_step(sweep);
  const std::optional<double> gain = gain_over_baseline(sweep);
  const bool is_kept = !step && sweep.verdict->best == sweep.baseline;
  std::string use = is_kept ? "the baseline" : describe_row(row);
  if (step) use += ", held to " + counted(sweep.step_at(*step).blocks_per_sm, "block");
  return {label, use, describe_time(winning_time_us(sweep)),
          gain && !is_kept ? fmt::format("{:.2f}x", *gain) : "", occupancy_in_short(sweep)};
}

}  // namespace

Table summary_table(const Run& run) {
  Table table{{{"kernel"}, {"use"}, {"time", true}, {"gain", true}, {"occupancy"}}};
  for (const Sweep& sweep : run.sweeps) table.rows.push_back(summary_of(run, sweep));
  drop_empty_columns(table);
  return table;
}

bool starts_with_summary(const Run& run) {
  return run.kind == RunKind::run && std::ranges::any_of(run.sweeps, [&](const Sweep& sweep) {
           return sweep.kernel != run.sweeps[0].kernel;
         });
}

}  // namespace launchtune
