#pragma once

// What a sweep's winner was put through, and why rows were rejected. docs/run-format.md describes
// each field.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer_kinds.h"

namespace launchtune {

enum class AuditMode { automatic, full, off };
enum class AuditTest {
  leftover_state,
  fresh_data,
  planted_values,
  buffer_bounds,
  memcheck,
  racecheck
};
/// `not_needed` leaves no gap in the audit, and `skipped` does.
enum class AuditOutcome { passed, failed, warning, not_needed, skipped };
enum class Cause {
  rounding,
  any_order,
  random_numbers,
  race,
  unwritten_shared_memory,
  invalid_access,
  skipped_input
};

std::string_view name_of(AuditMode mode);
std::string_view name_of(AuditTest test);
std::string_view name_of(AuditOutcome outcome);
std::string_view name_of(Cause cause);

/// Why a row's result is wrong, where that is known.
struct Rejection {
  Cause cause = Cause::race;
  std::string output;   ///< The buffer or variable that differs, if one does.
  Tolerance tolerance;  ///< For Cause::rounding: one that would pass.
};

struct AuditStep {
  AuditTest test = AuditTest::leftover_state;
  AuditOutcome outcome = AuditOutcome::passed;
  std::string detail;  ///< What was tried or found, or why nothing was.
};

struct AuditedRow {
  std::size_t row = 0;
  std::vector<AuditStep> steps;  ///< They end at the first that failed.
};

/// Whether the output check could tell a wrong block from a right one.
struct Strength {
  std::uint64_t values = 0;  ///< That the baseline writes and the check compares.
  std::string weakness;      ///< Empty if the check is strong.
  std::string remedy;
};

struct Audit {
  AuditMode mode = AuditMode::automatic;
  std::optional<Strength> strength;  ///< Absent if the audit never began.
  std::vector<AuditedRow> rows;
};

/// Whether the audit has found that the output check could not tell a wrong block from a right one.
inline bool is_weak(const std::optional<Audit>& audit) {
  return audit && audit->strength && !audit->strength->weakness.empty();
}

}  // namespace launchtune
