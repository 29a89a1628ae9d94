#pragma once

#include "tune/audit/prober.h"

namespace launchtune {

/// A row under audit.
struct Suspect {
  std::size_t row = 0;
  Launch launch;
  std::vector<AuditStep> steps;
  std::optional<Defect> defect;
  bool is_unfinished = false;  ///< Time ran out before all its tests were tried.

  void note(AuditTest test, AuditOutcome outcome, std::string detail) {
    steps.push_back({test, outcome, std::move(detail)});
  }
  void convict(AuditTest test, Defect found) {
    note(test, AuditOutcome::failed, found.reason);
    defect = std::move(found);
  }
};

/// Those that have failed no test so far.
inline std::vector<Suspect*> still_standing(std::vector<Suspect>& suspects) {
  std::vector<Suspect*> standing;
  for (Suspect& suspect : suspects) {
    if (!suspect.defect) standing.push_back(&suspect);
  }
  return standing;
}

inline std::vector<Launch> launches_of(const std::vector<Suspect*>& suspects) {
  std::vector<Launch> launches;
  launches.reserve(suspects.size());
  for (const Suspect* suspect : suspects) launches.push_back(suspect->launch);
  return launches;
}

}  // namespace launchtune
