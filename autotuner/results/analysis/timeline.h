#pragma once

// What a launch's activity over time shows. docs/diagnosis.md gives the rules.

#include "results/run.h"

namespace launchtune {

/// The end of a launch, when no block is left to start and the SMs drain.
struct Tail {
  double begin_us = 0;
  double share = 0;       ///< Of the launch's time, and so is the next.
  double lost_share = 0;  ///< What the tail takes beyond the time that its work took before it.
  double idle_sms = 0;    ///< The mean fraction that has run out of work during it.
};

/// The activity must have a slice.
Tail tail_of(const Activity& activity);

/// These are null if the launch was not traced. The sweep must have a verdict.
const Timeline* timeline_of_winner(const Sweep& sweep);
const Timeline* timeline_of_baseline(const Sweep& sweep);

}  // namespace launchtune
