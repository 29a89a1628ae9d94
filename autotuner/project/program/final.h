#pragma once

#include "project/program/contest.h"

namespace launchtune {

/// How many finalists the final can tell apart, for a kernel with so many launches in a run.
std::size_t room_for_finalists(std::size_t launches);

/// Runs the program with each kernel's own launch and its finalists taking turns, and drops every
/// finalist that does not clearly win there.
void hold_final(std::vector<Contest>& contests, const RunProgram& run);

}  // namespace launchtune
