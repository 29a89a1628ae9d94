// The reports of a whole program's tuning.
#pragma once

#include "results/report/table.h"
#include "results/tuning.h"

namespace launchtune {

/// Kernel time and wall time before and after, and how the result was checked.
std::vector<std::string> tuning_answer(const Tuning& tuning);

/// A row for each edit, by what its kernel saves.
Table edit_table(const Tuning& tuning);

/// "412 ms".
std::string describe_ms(double ms);

/// For a terminal. `folder` is where the tuning lies.
std::string to_text_report(const Tuning& tuning, const std::string& folder);

/// One page that needs no other file. `run` has the kernels' sweeps.
std::string to_html(const Tuning& tuning, const Run& run);

}  // namespace launchtune
