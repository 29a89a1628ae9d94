#pragma once

#include "results/analysis/levels.h"
#include "support/project.h"
#include "support/sweeps.h"

namespace launchtune::test {

/// A bench's sweep whose workers found these medians.
inline Sweep retimed(const std::string& kernel, const std::vector<double>& worker_us) {
  Sweep sweep{.kernel = kernel, .gpu_uuid = "GPU-1", .cache = "cold", .source_hash = "source"};
  Row& row = sweep.rows.emplace_back(timed_row(256, std::nullopt, 0.5, 1));
  row.time = timing_across(worker_us, worker_us);
  row.rank = 1;
  sweep.shipped.emplace().worker_us = worker_us;
  return sweep;
}

/// The same, for five workers that lie within 0.2% of a time.
inline Sweep retimed_at(const std::string& kernel, double us) {
  return retimed(kernel, {us * 0.998, us * 0.999, us, us * 1.001, us * 1.002});
}

inline StoredRun run_with(std::vector<Sweep> sweeps) {
  StoredRun run{.kind = sweeps.empty() || sweeps[0].shipped ? RunKind::bench : RunKind::run,
                .complete = true};
  run.started = "2026-01-01T00:00:00Z";
  run.environment = {"GPU A", "sm_90", "580", "13.0", "0.1.0", 132};
  run.sweeps = std::move(sweeps);
  return run;
}

inline void break_row(Row& row, Status status) {
  row.status = status;
  row.reason = "for a reason";
  row.time.reset();
  row.rank.reset();
}

}  // namespace launchtune::test
