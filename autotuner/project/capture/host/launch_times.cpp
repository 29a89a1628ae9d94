#include "project/capture/host/launch_times.h"

#include <fmt/core.h>

#include <algorithm>

#include "results/report/words.h"

namespace launchtune {
namespace {

constexpr double kLaunchNoise = 0.02;
/// A launch costs far more than another from this factor, if they also differ by more than a short
/// launch can vary.
constexpr std::uint64_t kFarCostlier = 2;
constexpr std::uint64_t kLeastExcessNs = 10'000;

}  // namespace

std::size_t LaunchTimes::process_of(const Link& link) {
  const auto [process, is_new] = processes_.try_emplace(&link, processes_seen_);
  if (is_new) ++processes_seen_;
  return process->second;
}

void LaunchTimes::add(const Link& link, const LaunchTally& tally) {
  const std::size_t process = process_of(link);
  const LaunchShape& shape =
      *shapes_.insert({tally.grid, tally.block, tally.dynamic_shared_bytes}).first;
  auto& [symbol, launches] = *kernels_.try_emplace(tally.symbol).first;
  for (const auto& [correlation, nanoseconds] : tally.calls)
    launches.push_back({process, correlation, nanoseconds, &symbol, &shape});
}

std::vector<std::string> LaunchTimes::symbols() const {
  std::vector<std::string> all;
  all.reserve(kernels_.size());
  for (const auto& kernel : kernels_) all.push_back(kernel.first);
  return all;
}

std::vector<TimedLaunch> LaunchTimes::launches(
    const std::function<bool(const std::string&)>& wanted) const {
  std::vector<TimedLaunch> found;
  for (const auto& [symbol, own] : kernels_) {
    if (wanted(symbol)) found.insert(found.end(), own.begin(), own.end());
  }
  // The kernels of a graph share the number of its call.
  std::ranges::stable_sort(
      found, {}, [](const TimedLaunch& each) { return std::pair(each.process, each.correlation); });
  return found;
}

std::vector<std::uint64_t> LaunchTimes::of(
    const std::function<bool(const std::string&)>& wanted) const {
  const std::vector<TimedLaunch> found = launches(wanted);
  std::vector<std::uint64_t> times(found.size());
  std::ranges::transform(found, times.begin(), &TimedLaunch::nanoseconds);
  return times;
}

bool is_far_costlier(std::uint64_t most, std::uint64_t own) {
  return most >= kFarCostlier * own && most >= own + kLeastExcessNs;
}

std::size_t costliest_launch(const std::vector<std::uint64_t>& nanoseconds) {
  if (nanoseconds.empty()) return 1;
  const double enough = (1 - kLaunchNoise) * static_cast<double>(std::ranges::max(nanoseconds));
  const auto first = std::ranges::find_if(
      nanoseconds, [&](std::uint64_t each) { return static_cast<double>(each) >= enough; });
  return 1 + (first - nanoseconds.begin());
}

std::string costlier_launch_warning(const std::vector<std::uint64_t>& nanoseconds,
                                    std::size_t number) {
  const std::size_t costliest = costliest_launch(nanoseconds);
  if (costliest <= number) return "";
  const std::uint64_t own = nanoseconds[number - 1];
  const std::uint64_t most = nanoseconds[costliest - 1];
  if (!is_far_costlier(most, own)) return "";
  return fmt::format(
      "The captured launch, number {}, took {}, but launch {} of {} took {}. A winner for the "
      "first may not hold for the second: capture again with --launch costliest.",
      number, describe_time(static_cast<double>(own) / 1e3), costliest, nanoseconds.size(),
      describe_time(static_cast<double>(most) / 1e3));
}

}  // namespace launchtune
