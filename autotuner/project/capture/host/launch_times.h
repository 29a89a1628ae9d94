#pragma once

#include <functional>
#include <map>
#include <set>

#include "project/capture/injected/wire.h"

namespace launchtune {

/// A launch as its activity record has it. It points into the LaunchTimes that it came from.
struct TimedLaunch {
  std::size_t process = 0;
  std::uint32_t correlation = 0;
  std::uint64_t nanoseconds = 0;
  const std::string* symbol = nullptr;
  const LaunchShape* shape = nullptr;
};

/// The GPU time of each launch.
class LaunchTimes {
 public:
  LaunchTimes() = default;
  LaunchTimes(const LaunchTimes&) = delete;
  LaunchTimes& operator=(const LaunchTimes&) = delete;

  void add(const Link& link, const LaunchTally& tally);
  /// The link's process has ended, and another may get its address.
  void part(const Link& link) { processes_.erase(&link); }
  /// Processes are numbered as they are first heard of.
  std::size_t process_of(const Link& link);

  [[nodiscard]] std::vector<std::string> symbols() const;
  /// Of the kernels whose symbols are `wanted`, in the order in which --launch counts them.
  /// Processes that run at once are counted one after the other.
  [[nodiscard]] std::vector<TimedLaunch> launches(
      const std::function<bool(const std::string&)>& wanted) const;
  [[nodiscard]] std::vector<TimedLaunch> launches_of(const std::string& symbol) const {
    return launches([&](const std::string& each) { return each == symbol; });
  }
  /// Only their nanoseconds.
  [[nodiscard]] std::vector<std::uint64_t> of(
      const std::function<bool(const std::string&)>& wanted) const;

 private:
  std::map<const Link*, std::size_t> processes_;
  std::size_t processes_seen_ = 0;
  std::set<LaunchShape> shapes_;
  std::map<std::string, std::vector<TimedLaunch>> kernels_;
};

/// Whether a launch of `most` nanoseconds costs far more than one of `own`.
bool is_far_costlier(std::uint64_t most, std::uint64_t own);

/// The number, from 1, of the first launch that is as long as any, within the noise. It is 1 if
/// there are none.
std::size_t costliest_launch(const std::vector<std::uint64_t>& nanoseconds);

/// The warning for a capture of launch `number`, if a later one costs far more, or "".
std::string costlier_launch_warning(const std::vector<std::uint64_t>& nanoseconds,
                                    std::size_t number);

}  // namespace launchtune
