#include "gpu/registration/user_code.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "gpu/protocol/serve.h"
#include "gpu/registration/recorder.h"

namespace launchtune {
namespace {

Location place_of(const Registration& registration) {
  return Location::of_file(registration.config).at(registration.line);
}

/// The library stays loaded: the CUDA runtime inside it may have threads and handlers of its own.
const abi1::Entry& find_entry(const Registration& registration) {
  const Location where = place_of(registration);
  announce(
      fmt::format("{}the library {}, while it was loaded,", where.prefix(), registration.library));
  void* library = dlopen(registration.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  announce("");
  if (library == nullptr) {
    throw InputError(where, fmt::format("the library cannot be loaded: {}", printable(dlerror())),
                     "Build it as a shared library, and link it with everything that it calls.");
  }
  const auto first = reinterpret_cast<const abi1::Entry* (*)()>(dlsym(library, abi1::kEntryPoint));
  std::vector<std::string> names;
  const abi1::Entry* found = nullptr;
  for (const abi1::Entry* entry = first != nullptr ? first() : nullptr; entry != nullptr;
       entry = entry->next) {
    names.emplace_back(entry->name);
    if (names.back() == registration.name) found = entry;
  }
  const auto matches = std::ranges::count(names, registration.name);
  if (matches == 1 && found != nullptr) return *found;
  std::ranges::sort(names);
  std::string remedy = suggest(registration.name, names);
  if (names.empty())
    remedy = "Put LAUNCHTUNE_REGISTER(function) into one of the library's own sources.";
  if (matches > 1) remedy = "Give each a name of its own, with LAUNCHTUNE_REGISTER_AS.";
  throw InputError(where,
                   fmt::format("{} has {} named {}", registration.library,
                               matches == 0 ? "no registration" : counted(matches, "registration"),
                               quote(registration.name)),
                   remedy);
}

}  // namespace

std::string for_configuration(const Launch& launch) {
  std::string text =
      fmt::format("for block {}x{}x{}", launch.block[0], launch.block[1], launch.block[2]);
  for (const Setting& each : launch.parameters)
    text += fmt::format(", {}={}", each.name, printable(each.text));
  return text;
}

UserCode::UserCode(const Registration& registration, const std::function<void()>& prepare_thread)
    : registration_(registration), recorder_(std::make_unique<Recorder>(registration)) {
  const abi1::Entry& entry = find_entry(registration);
  try {
    watch("before its loop", [&] {
      thread_ = std::jthread([this, &entry, prepare_thread] {
        prepare_thread();
        entry.run(*recorder_);
        recorder_->leave();
      });
      recorder_->await_user();
    });
  } catch (const InputError&) {
    stop();
    throw;
  }
}

UserCode::~UserCode() {
  if (std::uncaught_exceptions() == 0) {
    stop();
    return;
  }
  // The worker is about to report an error and end. After a GPU fault the user's destructors could
  // abort first.
  thread_.detach();
  [[maybe_unused]] const Recorder* still_in_use = recorder_.release();
}

void UserCode::stop() {
  announce(activity("after its loop"));
  if (!recorder_->has_left) recorder_->ask(abi1::Request::stop, {});
  thread_.join();
  announce("");
}

const std::vector<Declaration>& UserCode::buffers() const { return recorder_->buffers; }

bool UserCode::checks_output() const { return recorder_->checks_output; }

InputError UserCode::error(const std::string& does, const std::string& remedy) const {
  return {place_of(registration_),
          fmt::format("the registration {} {}", quote(registration_.name), does), remedy};
}

std::string UserCode::activity(const std::string& during) const {
  return fmt::format("{}the registration {}, {},", place_of(registration_).prefix(),
                     quote(registration_.name), during);
}

void UserCode::watch(const std::string& during, const std::function<void()>& turn) {
  announce(activity(during));
  turn();
  announce("");
  if (recorder_->exception) {
    throw error(fmt::format("threw {}: {}", during, printable(*recorder_->exception)),
                "Fix the registration, and build its library again. To leave a configuration out, "
                "call launch.skip(reason); for a wrong output, return the reason from the check.");
  }
  // A configuration that is skipped need make no sense.
  if (!recorder_->proposal.rejected.empty()) recorder_->mistake.clear();
  if (!recorder_->mistake.empty())
    throw error(recorder_->mistake, "Fix the registration, and build its library again.");
  if (recorder_->has_left) {
    throw error("returned " + during,
                "End it with `for (auto& launch : state) { ... }`, and leave that loop by neither "
                "break nor return.");
  }
}

Proposal UserCode::propose(const Launch& launch) {
  watch("in its loop, " + for_configuration(launch),
        [&] { recorder_->ask(abi1::Request::launch, launch); });
  Proposal proposal = std::move(recorder_->proposal);
  if (proposal.rejected.empty() && proposal.grid[0] == 0) {
    throw error("sets no grid " + for_configuration(launch),
                "Call launch.threads(n) or launch.grid(blocks), or give `threads` in the config.");
  }
  std::ranges::sort(proposal.symbols, {}, &Bytes::name);
  return proposal;
}

std::string UserCode::judge(const Launch& launch) {
  watch("in its check, " + for_configuration(launch),
        [&] { recorder_->ask(abi1::Request::check, launch); });
  return recorder_->proposal.rejected;
}

}  // namespace launchtune
