#include "project/capture/host/coalescing.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/chunked_file.h"

namespace launchtune {
namespace {

constexpr std::size_t kWantedRegions = 128;
constexpr std::size_t kMostRegions = 600;
constexpr std::uint64_t kWidestGap = 2 << 20;

void concatenate(const fs::path& folder, std::span<const Region> parts, bool after,
                 const std::string& name) {
  ChunkWriter file(folder / name);
  std::uint64_t reached = parts.front().range.address;
  for (const Region& part : parts) {
    file.append(std::string(part.range.address - reached, '\0'));
    ChunkReader contents(folder / (after && !part.after.empty() ? part.after : part.before));
    for (std::string_view chunk = contents.next(); !chunk.empty(); chunk = contents.next())
      file.append(chunk);
    reached = part.range.end();
  }
}

Region join_regions(const fs::path& folder, std::span<const Region> parts) {
  Region joined = parts.front();
  if (parts.size() == 1) return joined;
  joined.range.bytes = parts.back().range.end() - joined.range.address;
  joined.before = "joined-" + joined.before;
  joined.may_be_written = std::ranges::any_of(parts, &Region::may_be_written);
  if (std::ranges::any_of(parts,
                          [&](const Region& part) { return part.scalar != joined.scalar; })) {
    joined.typing = Region::Typing::unknown;
    joined.scalar = joined.divides_into(4) ? Scalar::u32 : Scalar::u8;
  }
  concatenate(folder, parts, false, joined.before);
  if (std::ranges::any_of(parts, [](const Region& part) { return !part.after.empty(); })) {
    joined.after = after_file(joined);
    concatenate(folder, parts, true, joined.after);
  }
  return joined;
}

}  // namespace

void coalesce(Snapshot& snapshot) {
  std::vector<Region>& regions = snapshot.regions;
  if (regions.size() <= kWantedRegions) return;
  std::ranges::stable_sort(regions, {}, [](const Region& region) { return region.range.address; });
  const auto gap_before = [&](std::size_t i) {
    return regions[i].found_in && regions[i - 1].found_in
               ? regions[i].range.address - regions[i - 1].range.end()
               : kHighestAddress;
  };
  std::vector<std::uint64_t> gaps;
  for (std::size_t i = 1; i < regions.size(); ++i) gaps.push_back(gap_before(i));
  std::ranges::sort(gaps);
  const std::uint64_t widest = std::min(gaps[regions.size() - kWantedRegions - 1], kWidestGap);

  std::vector<Region> joined;
  for (std::size_t first = 0, end = 1; first < regions.size(); first = end++) {
    while (end < regions.size() && gap_before(end) <= widest) ++end;
    joined.push_back(join_regions(snapshot.folder, std::span(regions).subspan(first, end - first)));
  }
  regions = std::move(joined);
  if (regions.size() <= kMostRegions) return;
  throw Refusal(
      fmt::format("the launch reaches {} separate buffers, and the limit is {}", regions.size(),
                  kMostRegions),
      "Capture a smaller problem, or build the arguments in C++: see docs/registration.md.");
}

}  // namespace launchtune
