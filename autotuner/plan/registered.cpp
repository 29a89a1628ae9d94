#include "plan/registered.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/space/launches.h"

namespace launchtune {
namespace {

Registration registration_of(const Space& space) {
  const RegistrationSpec& spec = *space.kernel->registration;
  std::error_code ignored;
  if (!fs::is_regular_file(spec.library, ignored)) {
    throw InputError(spec.where,
                     spec.library.empty()
                         ? "the registration has no library"
                         : fmt::format("the library {} does not exist", spec.library.string()),
                     "Build it, and name it in `registration.library` or with --library.");
  }
  Registration registration{fs::absolute(spec.library), spec.name, *spec.where.file,
                            spec.where.line, fs::absolute(*spec.where.file).parent_path()};
  for (const auto& [name, value] : space.problem)
    registration.problem.push_back({name, to_text(value), to_text(value)});
  for (const auto& [name, value] : spec.options) {
    const std::string text = value.render(space.bindings);
    registration.options.push_back({name, text, text});
  }
  return registration;
}

/// Every variant's module gets the same symbols, so each configuration must set them all.
void check_symbols_agree(const Survey& survey, const RegistrationSpec& spec) {
  const Proposal* first = nullptr;
  for (const Proposal& proposal : survey.proposals) {
    if (!proposal.rejected.empty()) continue;
    if (first == nullptr) first = &proposal;
    if (std::ranges::equal(proposal.symbols, first->symbols, {}, &Bytes::name, &Bytes::name))
      continue;
    throw InputError(spec.where,
                     fmt::format("the registration {} sets a symbol for only some configurations",
                                 quote(spec.name)),
                     "Give it a value for the others with state.symbol(), before the loop.");
  }
}

}  // namespace

RegisteredLaunches::RegisteredLaunches(const Space& space, Device& device)
    : registration_(registration_of(space)) {
  std::vector<Launch> launches;
  for (const Candidate& candidate : space.choosable()) {
    if (place_of_.try_emplace({candidate.block, candidate.parameters}, launches.size()).second)
      launches.push_back(make_launch(space, candidate, space.kernel->launch));
  }
  try {
    survey_ = device.survey(registration_, launches);
  } catch (const DeviceLost& lost) {
    throw EnvironmentError(fmt::format("cannot set up {}: {}", space.kernel->name, lost.what()),
                           "Check the GPU with nvidia-smi and `launchtune doctor`.");
  }
  check_symbols_agree(survey_, *space.kernel->registration);
}

const Proposal& RegisteredLaunches::proposal_for(const Candidate& candidate) const {
  return survey_.proposals.at(place_of_.at({candidate.block, candidate.parameters}));
}

void RegisteredLaunches::amend(const Candidate& candidate, Launch& launch) const {
  const Proposal& proposal = proposal_for(candidate);
  launch.grid = proposal.rejected.empty() ? proposal.grid : kUnknownGrid;
  launch.shared_bytes = proposal.rejected.empty() ? proposal.shared_bytes : 0;
  launch.counts.insert(launch.counts.end(), proposal.counts.begin(), proposal.counts.end());
}

}  // namespace launchtune
