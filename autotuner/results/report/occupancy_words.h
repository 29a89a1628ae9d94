#pragma once

// Where occupancy stops helping, in sentences.

#include <string>

#include "results/run.h"

namespace launchtune {

/// The one verdict: the ladder's or, where there is none, the sweep's knee. The sweep must have a
/// verdict, here and below.
std::string occupancy_sentence(const Run& run, const Sweep& sweep);

/// The same in a few words: "enough at 25%".
std::string occupancy_in_short(const Sweep& sweep);

/// The knee, as evidence beside a ladder's verdict. Empty if the verdict has said it all.
std::string supporting_knee(const Run& run, const Sweep& sweep);

/// "saturates at 25%: 126 us there, 126 us at 38%". The ladder must have a verdict.
std::string shape_in_words(const Sweep& sweep, const Ladder& ladder);

}  // namespace launchtune
