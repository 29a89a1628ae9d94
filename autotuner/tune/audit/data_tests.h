#pragma once

// The audit's tests that compare outputs: under other leftovers in shared memory, and on other
// data.

#include "tune/audit/domain.h"
#include "tune/audit/suspects.h"

namespace launchtune {

/// How many probes the tests make.
struct Effort {
  std::size_t fresh_draws = 2;
  std::size_t single_places = 24;  ///< Random places at which one extreme is planted alone.
  bool aims_at_blocks = true;      ///< Also plants where the suspects' blocks and grids end.
};

std::vector<std::string> few_valued_outputs(const Domain& domain);

void test_leftover_state(Prober& prober, const SweepPlan& plan, std::vector<Suspect>& suspects);
void test_fresh_data(Prober& prober, const BufferSet& buffer_set, const Domain& domain,
                     const Effort& effort, std::vector<Suspect>& suspects);
void test_planted_values(Prober& prober, const BufferSet& buffer_set, const Domain& domain,
                         const Effort& effort, std::vector<Suspect>& suspects);

}  // namespace launchtune
