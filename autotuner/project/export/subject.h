#pragma once

// The runs that an export is made from, sorted by kernel and architecture.

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "plan/spec/spec.h"
#include "results/run.h"

namespace launchtune {

struct NamedRun {
  fs::path path;
  Run run;
};

struct SubjectOptions {
  std::vector<std::string> kernels;  ///< Empty for all.
  fs::path config_folder;            ///< Where the configs are now. Empty to look for them.
  bool baseline = false;  ///< Only baselines are wanted, so plans and unfinished runs will do.
};

/// One kernel on one architecture. It points into the runs, which must outlive it.
struct Subject {
  std::shared_ptr<const KernelSpec> spec;
  fs::path run_folder;     ///< What the run's own relative paths start from.
  fs::path config_folder;  ///< On this machine, as is `source`.
  fs::path source;
  int arch = 0;              ///< 90 for sm_90.
  const Run* run = nullptr;  ///< The newest.
  std::vector<const Sweep*> sizes;

  [[nodiscard]] const std::string& name() const { return spec->name; }
  /// What its code was compiled for, which may be older than the GPU: 100 for sm_100f.
  [[nodiscard]] int code_arch() const;
  /// The names of the config's expressions as they were for a row, but not yet the grid's.
  [[nodiscard]] Bindings bind(const Sweep& sweep, const Row& row) const;
  /// Whether the config's expressions give this row's launch. A registration may have set another.
  [[nodiscard]] bool formulas_give(const Sweep& sweep, const Row& row) const;
};

/// For each SM, as the grid of a row with `waves` was worked out. 0 for any other row.
int blocks_in_a_wave(const Row& row, int sms);

/// A parameter as a condition sees it: `0.5f` and `true` are numbers. Text points into the datum.
Value datum_value(const Datum& datum);

/// By kernel, then by architecture. Where runs measure the same thing the newest counts, with a
/// note. Throws InputError for runs that cannot be shipped, or not together.
std::vector<Subject> gather_subjects(const std::deque<NamedRun>& runs,
                                     const SubjectOptions& options,
                                     std::vector<std::string>& notes);

}  // namespace launchtune
