#pragma once

#include <map>
#include <vector>

#include "gpu/protocol/device.h"
#include "plan/space/space.h"

namespace launchtune {

/// What a kernel's registration says of each candidate of a Space.
class RegisteredLaunches {
 public:
  /// Has the worker run the user's code. Throws InputError if that fails.
  RegisteredLaunches(const Space& space, Device& device);

  [[nodiscard]] const Registration& registration() const { return registration_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] const Proposal& proposal_for(const Candidate& candidate) const;
  /// Gives a launch from the config the registration's grid, shared bytes and counts. The worker
  /// adds the arguments.
  void amend(const Candidate& candidate, Launch& launch) const;

 private:
  Registration registration_;
  Survey survey_;
  std::map<std::pair<Dim3, std::size_t>, std::size_t> place_of_;  ///< By block and parameters.
};

}  // namespace launchtune
