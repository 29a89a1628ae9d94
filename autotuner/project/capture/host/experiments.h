#pragma once

#include <map>

#include "project/capture/host/replay.h"
#include "tune/audit/strength.h"

namespace launchtune {

/// Tries other launches of a captured kernel on its replay.
class Experiments {
 public:
  /// The replay is that of the draft.
  Experiments(const Draft& draft, Replay& replay, BuildQueue& queue)
      : draft_(draft), runner_(replay.runner()), queue_(queue) {}

  /// What the rule's config gives for each block, or nothing where that cannot be launched.
  std::vector<std::optional<Launch>> launches_under(const LaunchRule& rule,
                                                    const std::vector<Dim3>& blocks);
  [[nodiscard]] Launch captured() const {
    return runner_.plan().launch_of(runner_.plan().baseline());
  }

  /// Whether it gives the program's outputs. `slowdown` is how much longer it may take than that.
  bool passes(Launch launch, double slowdown = 1);
  /// Whether two launches give the same outputs.
  bool agree(const Launch& one, const Launch& other);
  /// Whether it is clearly faster than the captured launch.
  bool is_faster(const Launch& launch);

  struct Audited {
    std::vector<bool> passed;
    std::uint64_t values = 0;  ///< That the outputs tell.
    bool is_weak = false;      ///< A launch that skips work might pass too.
  };
  /// Puts launches that pass through the audit's tests on other data.
  Audited audit(const std::vector<Launch>& launches);

  /// Of the captured launch.
  double captured_us();

 private:
  struct Ground {
    Domain domain;
    Strength strength;
  };

  const Draft& draft_;
  KernelRunner& runner_;
  BuildQueue& queue_;
  std::map<std::string, std::size_t> modules_;                   ///< By their code.
  std::map<std::pair<std::size_t, std::size_t>, bool> results_;  ///< By module and fingerprint.
  std::optional<double> captured_us_;
  double longest_us_ = 0;
  std::optional<Ground> proven_;  ///< Kept once no other launch could widen it, as it is costly.
};

}  // namespace launchtune
