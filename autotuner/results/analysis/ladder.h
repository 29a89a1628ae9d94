#pragma once

// What a ladder's times mean. docs/ladder.md gives the rules.

#include <optional>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// The rows that get a ladder, each once: the recommended one, the baseline, and the recommended
/// binary's fastest block of 128 threads. The sweep must have a verdict.
std::vector<std::size_t> ladder_rows(const Sweep& sweep);

/// Records the counter's reading for a step, and whether it shows that the limit held. Its row is
/// read first. Sampling and the profiler see a short launch in different states of the cache, so
/// the top step is held against its row only if the two were `read_alike`.
void confirm_step(Sweep& sweep, StepIndex index, double achieved_occupancy, bool read_alike);

/// The shape of the steps that count, for a row with this block. It takes the last step and one
/// more: to be still rising, the one below it.
std::optional<LadderVerdict> shape_of(const Ladder& ladder, const Dim3& block, double tolerance);

/// The fastest of the steps that count, apart from the top one. The ladder must have a verdict.
const Step& best_below_top(const Ladder& ladder);

/// Gives each ladder its verdict, and decides the challenge. A step must win by more than the
/// knee's tolerance, since within that the ladder counts as flat.
void judge_ladders(Sweep& sweep);

/// The fastest step of any of these ladders, if it seems to beat the sweep's recommended row. The
/// first ladder is that row's.
std::optional<StepIndex> challenger(const Sweep& sweep, const std::vector<Ladder>& ladders);

/// The step that has won its challenge, and is recommended over the best row.
std::optional<StepIndex> winning_step(const Sweep& sweep);

/// The row of that step, or else the best row. The sweep must have a verdict.
std::size_t winning_row(const Sweep& sweep);

/// Whether that is the baseline's own launch, or a twin's.
bool baseline_wins(const Sweep& sweep);

/// The median of that step or row.
double winning_time_us(const Sweep& sweep);

/// The speed of that step or row over the baseline's, if the baseline has a time.
std::optional<double> gain_over_baseline(const Sweep& sweep);

/// For those who cannot change their block: each ladder's fastest step, where it is clearly faster
/// than both its own unlimited launch and the baseline, and is not what the sweep recommends.
std::vector<StepIndex> steps_worth_mentioning(const Sweep& sweep);

/// The ladder of this row, or of one with the same code and launch, or null.
const Ladder* ladder_of(const Sweep& sweep, std::size_t row);

}  // namespace launchtune
