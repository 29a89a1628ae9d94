#pragma once

#include <functional>
#include <map>

#include "project/capture/injected/wire.h"

namespace launchtune {

/// The GPU time of each launch.
class LaunchTimes {
 public:
  void add(const Link& link, const LaunchTally& tally);
  /// The link's process has ended, and another may get its address.
  void part(const Link& link) { processes_.erase(&link); }

  /// In nanoseconds, for the kernels whose symbols are `wanted`, in the order in which --launch
  /// counts them. Processes that run at once are counted one after the other.
  [[nodiscard]] std::vector<std::uint64_t> of(
      const std::function<bool(const std::string&)>& wanted) const;

 private:
  struct Timed {
    std::size_t process = 0;
    std::uint32_t call = 0;
    std::uint64_t nanoseconds = 0;
  };

  std::map<const Link*, std::size_t> processes_;
  std::size_t processes_seen_ = 0;
  std::map<std::string, std::vector<Timed>> kernels_;
};

/// The number, from 1, of the first launch that is as long as any, within the noise. It is 1 if
/// there are none.
std::size_t costliest_launch(const std::vector<std::uint64_t>& nanoseconds);

/// The warning for a capture of launch `number`, if a later one costs far more, or "".
std::string costlier_launch_warning(const std::vector<std::uint64_t>& nanoseconds,
                                    std::size_t number);

}  // namespace launchtune
