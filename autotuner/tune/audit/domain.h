#pragma once

// The data that a kernel can be given, found by trying its baseline.

#include "measure/check/probes.h"
#include "tune/audit/prober.h"

namespace launchtune {

/// In an output of fewer values than this, one planted extreme can hide another.
constexpr std::uint64_t kFewValues = 256;

/// An output that hides one extreme among ordinary data, and shows it among constant data: a flag
/// such as "some value changed", or a long sum of small integers.
struct Flag {
  std::string output;
  Extreme extreme;
  /// Of the extreme, to plant. Just over a flag's threshold, only one thread sees it, and no
  /// neighbour stands in.
  std::vector<double> shares{1};
};

struct Domain {
  std::vector<ProbedInput> inputs;
  std::vector<Extreme> extremes;
  std::vector<Flag> flags;
  std::vector<ProbedInput>
      widened;  ///< Integer inputs again, with a wider range that the kernel also takes.
  std::vector<OutputSummary>
      outputs;  ///< Each as it is under the data, own or fresh, that shows most of it.
  /// Inputs that could not be varied, because no other block agrees with the baseline once they
  /// are.
  std::vector<std::string> unproven;
  /// Other witnesses might admit more. They would not where the baseline itself failed.
  bool lacks_witness = false;
  std::string obstacle;  ///< Why the baseline's outputs could not be kept even on its own data,
                         ///< such as a full GPU.
};

/// `witnesses` are launches of other blocks, those most likely to be right first. Data that may be
/// outside the kernel's domain is used only if one of them gives the baseline's result on it.
Domain explore_domain(Prober& prober, const BufferSet& buffer_set,
                      const std::vector<ProbedInput>& candidates,
                      const std::vector<Launch>& witnesses);

}  // namespace launchtune
