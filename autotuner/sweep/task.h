#pragma once

#include "sweep/journal.h"
#include "sweep/plan.h"

namespace launchtune {

/// A sweep that a run has to measure.
struct Task {
  SweepPlan& plan;
  SweepJournal journal;
  Past past;
  std::string why_no_counters;
};

}  // namespace launchtune
