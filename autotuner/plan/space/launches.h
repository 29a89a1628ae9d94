#pragma once

#include "gpu/protocol/device.h"
#include "plan/space/space.h"

namespace launchtune {

/// What a launch takes from its compiled kernel.
struct CodeFit {
  LaunchMode mode;        ///< Its cluster is the code's own, if the code has one.
  int blocks_per_sm = 1;  ///< For `waves`.
};

/// A candidate's grid, shared memory, arguments and buffer sizes. Its module is left for the caller
/// to set.
Launch make_launch(const Space& space, const Candidate& candidate, const LaunchSpec& spec,
                   const CodeFit& fit = {});

/// Works out the grid for a configuration, and gives the grid's names their values. `fit` has the
/// launch's whole mode.
Dim3 bind_grid(const LaunchSpec& spec, const BuiltInAxes& axes, const CodeFit& fit,
               Bindings& bindings);

std::int64_t shared_bytes_of(const LaunchSpec& spec, const Bindings& bindings);

/// The dynamic shared bytes of the baseline if its block had this many threads, or 0 where that has
/// no value.
std::size_t baseline_shared_bytes(const Space& space, int threads);

/// Equal for launches that differ in nothing but their module.
std::size_t fingerprint(const Launch& launch);

/// The bits of an expression's value in a type. A value that does not fit is an InputError.
std::uint64_t evaluate_bits(const Expression& expression, const Bindings& bindings, Scalar scalar);

}  // namespace launchtune
