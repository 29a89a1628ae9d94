#include <algorithm>

#include "results/analysis/diagnosis.h"
#include "results/analysis/knee.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"

namespace launchtune {

std::vector<Diagnosis> choose_subjects(const Sweep& sweep) {
  std::vector<Diagnosis> subjects;
  for (const std::size_t row :
       distinct_ok_rows(sweep, {sweep.verdict->best, sweep.baseline, frontier(sweep).back()})) {
    subjects.push_back({.row = row});
  }
  // The step that is recommended, and the one that is the control for the worst slowdown.
  std::optional<StepIndex> control;
  double worst = 1;
  for (std::size_t i = 0; i < sweep.ladders.size(); ++i) {
    const Ladder& ladder = sweep.ladders[i];
    if (!ladder.verdict || ladder.verdict->shape != LadderShape::slower) continue;
    const double slowdown =
        ladder.steps.back().time->median / ladder.steps[ladder.verdict->fastest].time->median;
    const auto is_its_row = [&](const Diagnosis& each) {
      return are_twins(sweep, each.row, ladder.row);
    };
    if (slowdown <= worst || std::ranges::none_of(subjects, is_its_row)) continue;
    worst = slowdown;
    control = {i, ladder.verdict->fastest};
  }
  const std::optional<StepIndex> won = winning_step(sweep);
  if (won) subjects.push_back({sweep.ladders[won->ladder].row, won});
  if (control && (!won || won->ladder != control->ladder))
    subjects.push_back({sweep.ladders[control->ladder].row, control});
  return subjects;
}

}  // namespace launchtune
