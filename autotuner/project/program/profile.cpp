#include "project/program/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/files.h"
#include "base/text.h"
#include "plan/compile/names.h"
#include "plan/spec/spec.h"
#include "project/capture/host/kernel_pattern.h"

namespace launchtune {
namespace {

constexpr double kTunedShare = 0.95;
/// Launches within this share of the longest count as being as costly.
constexpr double kCostlyShare = 0.95;

/// The last of the costliest, since a program's first launches are slowed by cold caches, and often
/// work on zeros.
std::size_t last_costliest(std::span<const TimedLaunch> launches, const LaunchShape* shape) {
  const auto has_shape = [&](const TimedLaunch& each) {
    return shape == nullptr || each.shape == shape;
  };
  std::uint64_t longest = 0;
  for (const TimedLaunch& each : launches.subspan(1))
    longest = std::max(longest, has_shape(each) ? each.nanoseconds : 0);
  if (has_shape(launches[0]) && is_far_costlier(launches[0].nanoseconds, longest)) return 0;
  std::size_t index = launches.size() - 1;
  while (index > 0 &&
         (!has_shape(launches[index]) || static_cast<double>(launches[index].nanoseconds) <
                                             kCostlyShare * static_cast<double>(longest)))
    --index;
  return index;
}

std::size_t second_launch(std::span<const TimedLaunch> launches, std::size_t first) {
  std::map<LaunchShape, std::pair<std::uint64_t, const LaunchShape*>> others;
  for (const TimedLaunch& each : launches) {
    if (each.shape == launches[first].shape) continue;
    auto& [nanoseconds, shape] = others[*each.shape];
    nanoseconds += each.nanoseconds;
    shape = each.shape;
  }
  if (others.empty()) return (first + launches.size() / 2) % launches.size();
  const auto costliest =
      std::ranges::max_element(others, {}, [](const auto& each) { return each.second.first; });
  return last_costliest(launches, costliest->second.second);
}

ProfiledKernel profile_kernel(const LaunchTimes& times, const std::string& symbol) {
  const std::vector<TimedLaunch> launches = times.launches_of(symbol);
  ProfiledKernel kernel{symbol, launches.size()};
  for (const TimedLaunch& each : launches) kernel.ms += static_cast<double>(each.nanoseconds) / 1e6;
  if (launches.size() < 2) return kernel;
  const std::size_t first = last_costliest(launches, nullptr);
  kernel.costliest = first + 1;
  kernel.second = second_launch(launches, first) + 1;
  return kernel;
}

void keep_named(std::vector<ProfiledKernel>& kernels, const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  for (ProfiledKernel& kernel : kernels) {
    names.push_back(function_name(source_name(kernel.symbol)));
    kernel.why_skipped = "--kernel does not name it";
  }
  for (const std::string& pattern : patterns) {
    bool is_known = false;
    for (ProfiledKernel& kernel : kernels) {
      if (!names_kernel(pattern, kernel.symbol)) continue;
      kernel.why_skipped.clear();
      is_known = true;
    }
    if (is_known) continue;
    throw InputError(Location::of_file("--kernel"),
                     fmt::format("the program launched no kernel {}", quote(pattern)),
                     suggest(pattern, names));
  }
}

void keep_costliest(std::vector<ProfiledKernel>& kernels) {
  double total_ms = 0;
  for (const ProfiledKernel& kernel : kernels) total_ms += kernel.ms;
  double taken_ms = 0;
  for (ProfiledKernel& kernel : kernels) {
    if (taken_ms >= kTunedShare * total_ms) {
      kernel.why_skipped =
          fmt::format("it is in the last {:.0f}% of the kernel time", 100 * (1 - kTunedShare));
    }
    taken_ms += kernel.ms;
  }
}

}  // namespace

std::vector<ProfiledKernel> profile_kernels(const LaunchTimes& times,
                                            const std::vector<std::string>& patterns) {
  std::vector<ProfiledKernel> kernels;
  for (const std::string& symbol : times.symbols())
    kernels.push_back(profile_kernel(times, symbol));
  std::ranges::stable_sort(kernels, std::greater(), &ProfiledKernel::ms);
  patterns.empty() ? keep_costliest(kernels) : keep_named(kernels, patterns);
  return kernels;
}

std::string vendor_library_among(const std::vector<std::string>& files) {
  constexpr auto kLibraries = std::to_array<std::string_view>(
      {"libcublas", "libcudnn", "libcudss", "libcufft", "libcurand", "libcusolver", "libcusparse",
       "libcutensor", "libnccl", "libnpp", "libnvinfer", "libnvjpeg"});
  for (const std::string& file : files) {
    std::string name = fs::path(file).filename();
    if (std::ranges::any_of(kLibraries, [&](auto start) { return name.starts_with(start); }))
      return name;
  }
  return "";
}

}  // namespace launchtune
