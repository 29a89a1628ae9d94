#pragma once

// What compute-sanitizer's log says.

#include <string>
#include <string_view>
#include <vector>

namespace launchtune {

struct SanitizerFinding {
  std::string
      kind;  ///< "Invalid __shared__ write", or for a race its severity: "Error" or "Warning".
  std::string site;  ///< For a race, the offsets in the code of its two accesses.
  std::string text;  ///< For a person.
};

/// The invalid accesses of a memcheck log, or the races of a racecheck log.
std::vector<SanitizerFinding> parse_sanitizer_log(std::string_view log);

/// The first finding that the baseline does not share, or null. Sites count only where both ran the
/// same code.
const SanitizerFinding* first_new_finding(const std::vector<SanitizerFinding>& own,
                                          const std::vector<SanitizerFinding>& baseline,
                                          bool same_code);

}  // namespace launchtune
