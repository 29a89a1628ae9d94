#pragma once

#include "project/program/contest.h"

namespace launchtune {

struct Proof {
  std::size_t runs = 0;  ///< Each way.
  BeforeAfter kernel_time_ms;
  BeforeAfter wall_s;
  std::map<std::string, BeforeAfter> kernels_ms;  ///< By symbol.
};

/// Runs the program as it was and with each contest's leader, in turns. A leader that makes the
/// program fail, or that is no faster there, is dropped, and the proof begins again. `first` is the
/// program's first run, which stands for both ways if nothing is changed.
Proof prove_in_program(std::vector<Contest>& contests, const ProgramRun& first,
                       const RunProgram& run);

}  // namespace launchtune
