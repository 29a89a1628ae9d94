#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "base/dim3.h"
#include "base/gpu_limits.h"
#include "plan/space/series.h"
#include "plan/spec/spec.h"
#include "results/run.h"

namespace launchtune {

/// A Configuration in little memory, since a space may have a million.
struct Candidate : BuiltInAxes {
  /// Stands for the baseline's parameters, where they are not among the swept ones.
  static constexpr std::size_t kBaselineParameters = std::numeric_limits<std::size_t>::max();

  std::size_t parameters = 0;  ///< A place in the product of the parameters' values.

  bool operator==(const Candidate&) const = default;
};

/// The configurations of one kernel at one problem size. It points into the Spec, which must
/// outlive it.
struct Space {
  const KernelSpec* kernel = nullptr;
  Settings problem;
  Bindings bindings;  ///< The device and the problem.
  std::vector<std::vector<Choice>> parameter_values;
  std::vector<Choice> baseline_parameters;
  std::vector<Candidate> candidates;  ///< By parameters, attributes, register limit and block, each
                                      ///< in the config's order.
  std::size_t baseline = 0;
  /// Under a budget, all that a search may choose, with the baseline first. `candidates` then has
  /// those chosen so far.
  std::vector<Candidate> pool;
  /// Whether the suite has another size or kernel from its source, so that an export may have to
  /// compromise.
  bool shares_build = false;
  /// A bench of code that nvcc built does not leave the choice of compiler open.
  bool needs_nvcc = false;

  [[nodiscard]] const std::vector<Candidate>& choosable() const {
    return pool.empty() ? candidates : pool;
  }
  /// The candidate's value for each parameter. The baseline may leave some without one.
  [[nodiscard]] std::vector<const Choice*> choices(const Candidate& candidate) const;
  [[nodiscard]] Configuration configuration(const Candidate& candidate) const;
  /// Gives the block and the parameters their values, but not yet the grid.
  [[nodiscard]] Bindings bind(const Candidate& candidate) const;
  [[nodiscard]] SpelledValues spell(const Candidate& candidate) const;
};

/// What `block: auto` sweeps: whole warps in one dimension. In more, powers of two from one warp
/// up, with rows long enough to coalesce.
std::vector<Dim3> automatic_blocks(std::size_t dimensions);

/// Gives the names of the GPU their values.
Bindings device_bindings(const KernelSpec& kernel, const GpuLimits& gpu);

void bind_block(const Dim3& block, Bindings& bindings);

/// One Space for each kernel and problem size.
std::vector<Space> enumerate_spaces(const Spec& spec, const GpuLimits& gpu);

/// The kernel at its first problem size, with the baseline as its only candidate.
Space baseline_space(const KernelSpec& kernel, const GpuLimits& gpu);

/// Moves the candidates to the pool, unless the kernel has no budget or one that covers them all.
/// Blocks that no GPU can launch are dropped.
void prepare_search(Space& space);

/// Leaves only the baseline and, if one is given, a stored configuration, whether or not the config
/// still sweeps its block and its limit. Throws InputError if the config no longer has its
/// parameters.
void narrow(Space& space, const Configuration* stored);

/// A block as the config gives it for a baseline or a reference kernel.
Dim3 evaluate_block(const std::vector<Expression>& sizes, const Bindings& bindings);

}  // namespace launchtune
