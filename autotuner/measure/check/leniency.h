#pragma once

#include <map>
#include <set>

#include "plan/sweep_plan.h"

namespace launchtune {

class KernelRunner;

/// Loosens a check that launchtune chose itself, once a mismatch shows it to be too strict for this
/// kernel. What the config sets stays as it is.
class Leniency {
 public:
  /// Returns whether it changed the runner's `buffer_set`, so that the launch deserves another
  /// check.
  bool relax(KernelRunner& runner, BufferSet& buffer_set, const Launch& launch,
             const Mismatch& mismatch);

  /// How far rounding the inputs moves a buffer, or 0 if that has not been measured.
  [[nodiscard]] double noise_of(const std::string& buffer) const;

 private:
  bool allow_for_cancellation(KernelRunner& runner, BufferSet& buffer_set,
                              const Mismatch& mismatch);
  void measure_noise(KernelRunner& runner, const BufferSet& buffer_set);
  std::string why_no_output(KernelRunner& runner, const Launch& launch, const Mismatch& mismatch);

  std::optional<std::map<std::string, double>> noise_;
  std::set<std::string> data_variables_;  ///< Those that are known to follow the input.
};

}  // namespace launchtune
