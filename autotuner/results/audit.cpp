#include "results/audit.h"

#include <array>

namespace launchtune {

std::string_view name_of(AuditMode mode) {
  constexpr std::array kNames{"auto", "full", "off"};
  return kNames.at(static_cast<std::size_t>(mode));
}

std::string_view name_of(AuditTest test) {
  constexpr std::array kNames{"leftover_state", "fresh_data", "planted_values",
                              "buffer_bounds",  "memcheck",   "racecheck"};
  return kNames.at(static_cast<std::size_t>(test));
}

std::string_view name_of(AuditOutcome outcome) {
  constexpr std::array kNames{"passed", "failed", "warning", "not_needed", "skipped"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

std::string_view name_of(Cause cause) {
  constexpr std::array kNames{
      "rounding",       "any_order",    "random_numbers", "race", "unwritten_shared_memory",
      "invalid_access", "skipped_input"};
  return kNames.at(static_cast<std::size_t>(cause));
}

}  // namespace launchtune
