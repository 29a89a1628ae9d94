#pragma once

// The ladder and the diagnosis in sentences, shared by the formats that people read.

#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

struct Passage {
  std::string title;
  std::vector<std::string> lines;
};

constexpr std::size_t kFindingsInBrief = 2;

/// Why the winner wins or, if the baseline is kept, what holds it back; and its busiest unit. The
/// sweep must have a verdict.
std::vector<std::string> reason_sentences(const Run& run, const Sweep& sweep);

/// The values of the metrics that the user named, in a line for each diagnosis.
std::vector<std::string> requested_lines(const Sweep& sweep);

/// What the ladders show, and why. Each diagnosis gives at most `most_findings` sentences.
std::vector<Passage> explain(const Sweep& sweep, std::size_t most_findings);

/// "block 128, cap 80 (recommended)".
std::string describe_ladder(const Sweep& sweep, const Ladder& ladder);
std::string describe_subject(const Sweep& sweep, std::size_t row, std::optional<StepIndex> step);

/// The recommendation of a step that has won its challenge, with its launch settings.
std::string recommend_step(const Sweep& sweep);

}  // namespace launchtune
