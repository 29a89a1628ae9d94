#pragma once

// Whether a new run is worse than a base. docs/nightly.md gives the rules.

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/levels.h"

namespace launchtune {

struct CompareOptions {
  Thresholds thresholds;
  std::vector<std::string> kernels;  ///< Empty for all.
  std::optional<Role> only;          ///< Of a full run's two configurations.
  const Run* winners = nullptr;      ///< In the shape of a bench. It names what is shipped.
  bool other_gpu = false;            ///< These three are allowed.
  bool other_cache = false;
  bool other_outputs = false;
  bool strict = false;  ///< What is in doubt fails too.
};

enum class Change {
  same,
  faster,
  added,
  mended,
  doubtful,  ///< Past the threshold, but within the noise.
  slower,
  spills,
  occupancy,
  vanished,
  broken,
  other_output,
};

std::string_view name_of(Change change);

/// How the time has moved.
struct Shift {
  double ratio = 1;
  double margin = 0;   ///< The ratio's 95% bounds are this fraction to either side.
  double p_value = 1;  ///< Of so large a move, in its direction, with no true change. It allows for
                       ///< all the pairs.
  bool is_paired = false;  ///< The new run timed the base's code too, and the ratio is to that.
};

/// One shipped configuration in the two runs.
struct Pair {
  const Sweep* sweep = nullptr;  ///< The new run's, if that has it.
  Role role = Role::shipped;
  std::optional<Spot> before;
  std::optional<Spot> after;
  Change change = Change::same;
  bool fails = false;
  double threshold = 0;
  std::optional<Shift> shift;
  std::string changed_output;            ///< The buffer's name.
  std::optional<std::size_t> overtaken;  ///< The row that the new run recommends over it.

  [[nodiscard]] bool is_paired() const { return shift && shift->is_paired; }
};

struct Comparison {
  const Run* base = nullptr;
  const Run* next = nullptr;
  std::vector<Pair> pairs;
  std::vector<std::string> faults;  ///< Failures of the new run as a whole.
  std::vector<std::string> warnings;

  [[nodiscard]] std::size_t failures() const;
};

/// Throws InputError if a run was stopped.
void check_base(const Run& base, const std::string& base_name);

/// Throws InputError, at one of the two names, for runs that cannot be compared.
Comparison compare(const Run& base, const std::string& base_name, const Run& next,
                   const std::string& next_name, const CompareOptions& options);

}  // namespace launchtune
