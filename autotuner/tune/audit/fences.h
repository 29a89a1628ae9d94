#pragma once

#include "tune/audit/suspects.h"

namespace launchtune {

/// Runs launches with every buffer next to unmapped memory, so that a read outside one faults.
class FenceTest {
 public:
  FenceTest(Prober& prober, Measurements& measured) : prober_(prober), measured_(measured) {}

  void run(Suspect& suspect);

 private:
  /// What is known of the baseline on one side of the buffers. Each fault costs a worker, so it is
  /// kept.
  struct Side {
    Fence::Side side;
    std::size_t alignment =
        0;  ///< A place in the list of alignments. Past its end, the baseline faults under all.
    bool baseline_passes = false;
  };

  std::optional<Defect> find_overrun(const Launch& launch, Side& side);

  Prober& prober_;
  Measurements& measured_;
  /// Why the baseline cannot run on moved buffers even with room around them, or "". Unknown until
  /// it has faulted.
  std::optional<std::string> obstacle_;
  std::array<Side, 2> sides_{{{Fence::Side::after}, {Fence::Side::before}}};
};

}  // namespace launchtune
