#pragma once

// What differs between two runs beside their times, for comparisons and histories.

#include <string>
#include <vector>

#include "results/analysis/levels.h"

namespace launchtune {

struct Difference {
  std::string what;
  std::string before;
  std::string after;
};

/// The GPU, the driver, the toolkit and launchtune itself.
std::vector<Difference> machine_differences(const Run& before, const Run& after);

/// The configuration, its resources, its code, its inputs, its card and its sweep's knee.
std::vector<Difference> spot_differences(const Spot& before, const Spot& after);

/// "registers 40 -> 48, code".
std::string describe_differences(const std::vector<Difference>& differences);

/// Its row, with its limit on resident blocks if it has one.
std::string describe_spot(const Spot& spot);

/// "+5.2%" or "-0.1%", for a ratio of times.
std::string describe_shift(double ratio);

/// "1a2b3c4d5e6f-dirty".
std::string describe_commit(const std::string& commit);

}  // namespace launchtune
