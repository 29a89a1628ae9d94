#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "plan/space/calculator.h"

namespace launchtune {

/// One launch to calculate, from the command line's numbers or from a kernel in its file.
struct Asked {
  std::string kernel;  ///< Empty for numbers.
  Question question;
  bool block_was_chosen = false;  ///< By the occupancy API, since none was given.
};

/// Compiles a .cu file if need be. Throws InputError for options that make no question.
std::vector<Asked> read_questions(const OccupancyOptions& options);

}  // namespace launchtune
