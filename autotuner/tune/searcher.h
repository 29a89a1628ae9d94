#pragma once

// A sweep under a budget: the strategy of search/ at work on a plan.

#include "base/feedback.h"
#include "tune/screening.h"
#include "tune/task.h"

namespace launchtune {

struct SearchSetting {
  BuildQueue& queue;
  const Feedback& feedback;
  Stopwatch since_start;
  std::vector<Candidate> leads;  ///< Tried first, where the pool has them.
};

/// Adds rows to the task's plan and gives each its first look, until the budget is spent. The plan
/// must already have a row for each point that the task's past has chosen.
void search_sweep(Task& task, Screening& screening, const SearchSetting& setting);

/// For a plan, which has no times to learn from: rows at random, as many as a --budget
/// counts, or else a few.
void admit_sample(SweepPlan& plan, BuildQueue& queue);

}  // namespace launchtune
