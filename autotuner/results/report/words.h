#pragma once

// The answer in sentences, shared by the formats that people read.

#include <string>
#include <vector>

#include "results/run.h"

namespace launchtune {

/// "256", "32x4" or "8x8x4".
std::string describe_block(const Dim3& block);
/// The bytes of spill stores, or "?".
std::string describe_spills(const Row& row);

/// "block 32x4, cap 96, TILE=8".
std::string describe_row(const Row& row);

/// A bench's row, with its limit on resident blocks if it has one.
std::string describe_shipped(const Sweep& sweep);

/// "31%".
std::string describe_occupancy(double fraction);

/// "block 32x4 with -maxrregcount=96 and TILE=8".
std::string describe_choice(const Row& row);

/// "361 us", "12.5 ms".
std::string describe_time(double us);

/// "8% slower", for a ratio of times of 1.08.
std::string describe_loss(double ratio);

/// "0.03", "1.25", "40".
std::string describe_waves(double waves);

/// "2810 GB/s, 470 GFLOP/s" at this time, as far as the config gives the sweep's bytes and
/// operations.
std::string describe_throughput(const Sweep& sweep, double us);

/// When the run started, and with which architecture, toolkit and driver.
std::string describe_machine(const Run& run);

/// "stencil  w=4096 h=4096  NVIDIA H100 80GB HBM3, warm cache".
std::string sweep_heading(const Run& run, const Sweep& sweep);

/// What to use, where occupancy stops helping, why the winner wins, and how well it was checked.
std::vector<std::string> answer(const Run& run, const Sweep& sweep);

/// What a brief report leaves out of that: the best row without a limit, the sweep's knee, and what
/// CUDA's occupancy API would have picked.
std::vector<std::string> further_answer(const Run& run, const Sweep& sweep);

/// How many rows ended in each status.
std::string tally(const Sweep& sweep);

/// What a reader must know before trusting any sweep of this run.
std::vector<std::string> run_notices(const Run& run);

}  // namespace launchtune
