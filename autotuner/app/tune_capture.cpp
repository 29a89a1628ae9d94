#include "app/tune_capture.h"

#include <fmt/core.h>

#include "app/draft_sources.h"
#include "base/text.h"
#include "project/capture/host/launch_recorder.h"

namespace launchtune {
namespace {

constexpr double kIdlePatienceS = 60;

std::uint64_t bytes_under(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

/// How much GPU memory the next launch may save. What it changes is saved twice.
std::uint64_t room_left(const TuneFolder& folder, std::uint64_t limit) {
  const std::uint64_t used = bytes_under(folder.path());
  return std::min<std::uint64_t>(limit - std::min(limit, used),
                                 fs::space(folder.path()).available / 2) /
         2;
}

struct WantedLaunch {
  TuneTarget* target;
  CapturedLaunch* launch;
  LaunchChoice choice;
};

WantedLaunch want(TuneTarget& target, bool is_second, const fs::path& config,
                  const std::function<std::uint64_t()>& room) {
  CapturedLaunch& launch = is_second ? target.second : target.first;
  const auto admit = [is_second, room](const SeenLaunch& seen) {
    if (const std::string library = vendor_library_among(seen.callers); !library.empty())
      throw InputError({}, fmt::format("it belongs to a vendor library, {}", library), "");
    return room() / (is_second ? 2 : 1);  // another kernel's first launch matters more
  };
  const ProfiledKernel& profile = target.profile;
  return {&target,
          &launch,
          {profile.symbol, true, is_second ? profile.second : profile.costliest,
           launch.destination.emplace(config, false).staging(), admit}};
}

void take_snapshot(LaunchRecorder& recorder, std::size_t index, const WantedLaunch& wanted) {
  CapturedLaunch& launch = *wanted.launch;
  try {
    launch.draft = Draft{wanted.target->name, recorder.take(index)};
  } catch (const TooLarge& error) {
    launch.give_up(fmt::format("{}. Raise --max-size", error.what()));
  } catch (const Error& error) {
    launch.give_up(recorder.has_met(index)
                       ? error.what()
                       : fmt::format("its launch {} did not come when the program ran again",
                                     wanted.choice.number));
  }
}

}  // namespace

void capture_targets(std::deque<TuneTarget>& targets, const TuneOptions& options,
                     const TuneFolder& folder, ProgramRunner& runner, const Feedback& feedback) {
  const auto room = [&] { return room_left(folder, options.max_size); };
  std::vector<WantedLaunch> waiting;
  std::set<std::string> names;
  for (TuneTarget& target : targets) {
    const std::string name = target.name = config_name(target.profile.symbol);
    for (int copy = 2; !names.insert(target.name).second; ++copy)
      target.name = fmt::format("{}_{}", name, copy);
    // A shell lists them in the order in which they are swept, which --resume needs.
    const std::string file = fmt::format("{:03}-{}.yaml", names.size(), target.name);
    waiting.push_back(want(target, false, folder.configs() / file, room));
    if (target.profile.second > 0)
      waiting.push_back(want(target, true, folder.checks() / file, room));
  }

  while (!waiting.empty()) {
    feedback.notice(
        fmt::format("running the program to capture {} of its launches", waiting.size()));
    std::vector<LaunchChoice> choices(waiting.size());
    std::ranges::transform(waiting, choices.begin(), &WantedLaunch::choice);
    LaunchRecorder recorder(std::move(choices), true, {});
    runner.run_observed({CaptureSettings::Task::capture_several, kIdlePatienceS, {}, false},
                        recorder);
    std::vector<WantedLaunch> unmet;
    for (std::size_t i = 0; i < waiting.size(); ++i) {
      if (recorder.has_met(i) || !recorder.has_met_any()) {
        take_snapshot(recorder, i, waiting[i]);
      } else {
        unmet.push_back(waiting[i]);
      }
    }
    waiting = std::move(unmet);
  }
}

}  // namespace launchtune
