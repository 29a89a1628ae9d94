#pragma once

#include "base/feedback.h"
#include "base/files.h"
#include "plan/space/calculator.h"

namespace launchtune {

struct OccupancyOptions {
  fs::path file;  ///< Empty if the numbers are given.
  std::string arch;
  int registers = 0;
  std::string block;
  std::string shared = "0";
  std::string grid;
  int device_sms = 0;
  std::string kernel;
  std::optional<int> cap;
  std::vector<std::string> defines;
  std::vector<fs::path> includes;
};

/// The occupancy of one launch, from the options' numbers or from a kernel in their file.
struct OccupancyAnswer {
  std::string kernel;  ///< Empty for numbers.
  Question question;
  bool block_was_chosen = false;  ///< By the occupancy API, since none was given.
  Calculation calculation;
};

/// Compiles a .cu file if need be. Throws InputError for options that make no question.
std::vector<OccupancyAnswer> calculate_occupancy(const OccupancyOptions& options,
                                                 const Feedback& feedback);

}  // namespace launchtune
