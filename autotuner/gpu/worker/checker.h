#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "gpu/worker/references.h"
#include "gpu/worker/variables.h"

namespace launchtune {

/// Holds the reference outputs, those of the problem and those of a probe, and judges what a launch
/// left behind.
class Checker {
 public:
  /// Loads the references that come from files.
  Checker(const BufferSet& buffer_set, const Buffers& buffers, Helpers& helpers);

  /// Takes the outputs as they are now for the remaining references. Returns the reasons to doubt
  /// them.
  std::vector<std::string> adopt(const UserKernel& kernel);
  /// Whether a `read_write` buffer holds exactly what it did before the launch.
  bool is_unchanged(const LiveBuffer& buffer);
  /// What is wrong with the guards, the inputs and every output that has a reference, if anything.
  std::optional<Fault> find_fault(const UserKernel& kernel);
  /// Whether the pristine inputs, the guard patterns and the references are as they were made.
  bool is_intact();
  /// Of each checked output.
  [[nodiscard]] const std::deque<Reference>& references() const { return references_; }

  /// Keeps a copy of each `read_write` output that a probe has varied, so that `keep` can tell what
  /// the launch changed.
  void note_start(const Probe& probe);
  /// Takes the outputs as they are now for the probes' reference.
  std::vector<OutputSummary> keep(const UserKernel& kernel, const Probe& probe);
  /// What is wrong with the guards, if anything.
  std::optional<Fault> find_stray_write();
  std::optional<Fault> compare_with_kept(const UserKernel& kernel, const Probe& probe);
  bool widen_kept();
  std::vector<OutputSummary> distances_from_kept();

 private:
  std::vector<PendingCheck> check_guards();
  PendingCheck check_guard(const LiveBuffer& buffer, bool after);
  PendingCheck check_input(const LiveBuffer& buffer);
  std::optional<Fault> first_fault(const std::vector<PendingCheck>& pending);
  std::optional<std::string> weakness_of(const Reference& reference);
  OutputSummary summary_of(const Reference& kept, CUdeviceptr start, Tolerance tolerance);
  std::vector<Tally::Count> checksums();

  const Buffers& buffers_;
  Helpers& helpers_;
  std::deque<Reference> references_;
  std::deque<Reference> kept_;  ///< For the same outputs, in the same order.
  std::map<std::size_t, Memory> starts_;
  VariableReference variables_;
  VariableReference kept_variables_;
  std::vector<Tally::Count> checksums_;
};

}  // namespace launchtune
