#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "device/buffers.h"

namespace launchtune {

/// Holds the reference outputs, and judges what a launch left in the buffers.
class Checker {
 public:
  /// Loads the references that come from files.
  Checker(const Buffers& buffers, Helpers& helpers);

  /// Takes the outputs as they are now for the remaining references. Returns the reasons to doubt them.
  std::vector<std::string> adopt();
  /// Whether a `read_write` buffer holds exactly what it did before the launch.
  bool is_unchanged(const LiveBuffer& buffer);
  /// What is wrong with the guards, the inputs and every output that has a reference, if anything.
  std::optional<std::string> find_fault();
  /// Whether the pristine inputs, the guard patterns and the references are as they were made.
  bool is_intact();

 private:
  struct Reference {
    Memory memory;
    std::uint64_t count = 0;
  };
  /// Reads the tallies of the passes that it queued.
  using Judge = std::function<std::optional<std::string>(const std::vector<Tally>&)>;

  Judge judge_guard(const LiveBuffer& buffer, bool after);
  Judge judge_elements(const LiveBuffer& buffer, CUdeviceptr reference);
  Judge judge_sum(const LiveBuffer& buffer, const Reference& reference, unsigned lane);
  std::optional<std::string> doubt_about(const LiveBuffer& buffer);
  std::string element_at(const LiveBuffer& buffer, CUdeviceptr base, std::uint64_t index);
  std::vector<Tally::Count> checksums();

  const Buffers& buffers_;
  Helpers& helpers_;
  std::vector<Reference> references_;
  std::vector<Tally::Count> checksums_;
};

}  // namespace launchtune
