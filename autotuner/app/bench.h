#pragma once

#include "app/run_folder.h"
#include "app/setup.h"

namespace launchtune {

struct BenchOptions {
  SweepOptions sweep;  ///< A stored run may be among its configs.
  fs::path winners;
  std::vector<fs::path> bases;  ///< Earlier benches, whose code is timed in turns with today's.
  fs::path out;
  bool force = false;
  std::size_t workers = 5;
  std::vector<std::string> flags;  ///< For Google Benchmark.
};

/// Times the shipped configurations again, and saves that as a run. Google Benchmark prints its own
/// table. Returns nothing if its flags only list the benchmarks.
std::optional<SavedRun> run_bench(const BenchOptions& given, const Feedback& feedback);

}  // namespace launchtune
