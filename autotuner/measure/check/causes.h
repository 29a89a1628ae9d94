#pragma once

// Why a launch failed its check.

#include <map>
#include <optional>

#include "plan/sweep_plan.h"

namespace launchtune {

class KernelRunner;

/// What the mismatch itself shows: rounding, another order or a stray write. `noise` is how far
/// rounding the inputs moves that output, or 0.
std::optional<Rejection> evident_cause(const BufferSet& buffer_set, const Mismatch& mismatch,
                                       double noise);

/// Finds the other causes, by running the launch again. Rows of one shape share the answer.
class CauseFinder {
 public:
  std::optional<Rejection> find(KernelRunner& runner, const SweepPlan& plan, std::size_t row,
                                const Mismatch& mismatch);

 private:
  bool draws_random_numbers(const SweepPlan& plan, const Mismatch& mismatch);

  std::map<Configuration, std::optional<Cause>> unsteady_;
  std::optional<bool> names_generator_;
};

/// The `write` buffer whose first contents change the launch's result, if there is one.
std::optional<std::string> find_accumulator(KernelRunner& runner, const BufferSet& buffer_set,
                                            const Launch& launch);

/// Whether a launch that faults on poisoned `write` buffers runs when they start as zeros.
bool runs_on_zeroed_outputs(KernelRunner& runner, const BufferSet& buffer_set,
                            const Launch& launch);

}  // namespace launchtune
