#include "project/capture/host/trimming.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/address_range.h"
#include "base/chunked_file.h"

namespace launchtune {
namespace {

constexpr std::uint64_t kLeastKept = 16 << 20;
constexpr std::uint64_t kKeptForEachThread = 16;
constexpr std::uint64_t kSecondTryFactor = 16;
/// A cut in the middle of a step has unmapped addresses beside it, which nothing else can take.
constexpr std::uint64_t kHalfStep = kReservationStep / 2;

std::uint64_t cut_above(std::uint64_t address) {
  return ((address + kHalfStep - 1) / kHalfStep | 1) * kHalfStep;
}
std::uint64_t cut_below(std::uint64_t address) { return cut_above(address + 1) - 2 * kHalfStep; }

bool is_parameter(const SeenLaunch& launch, std::uint64_t address) {
  const std::span<const std::uint8_t> wanted(reinterpret_cast<const std::uint8_t*>(&address),
                                             sizeof address);
  return std::ranges::any_of(launch.parameters, [&](const std::vector<std::uint8_t>& bytes) {
    return !std::ranges::search(bytes, wanted).empty();
  });
}

/// From the first chunk that the launch changed to the last.
std::optional<AddressRange> changed_part(const fs::path& folder, const Region& region) {
  if (region.after.empty()) return std::nullopt;
  ChunkReader before(folder / region.before);
  ChunkReader after(folder / region.after);
  std::optional<AddressRange> changed;
  for (std::uint64_t offset = 0; offset < region.range.bytes; offset += kChunkBytes) {
    const std::string_view old = before.at(offset);
    if (old == after.at(offset)) continue;
    const std::uint64_t address = region.range.address + offset;
    if (!changed) changed = {address, 0};
    changed->bytes = address + old.size() - changed->address;
  }
  return changed;
}

/// A region that starts at no parameter is the part of a pool in front of the first.
AddressRange kept_part(const AddressRange& whole, bool from_start,
                       const std::optional<AddressRange>& changed, std::uint64_t kept) {
  if (from_start) {
    const std::uint64_t end = std::max(whole.address + kept, changed ? changed->end() : 0);
    return {whole.address, std::min(cut_above(end), whole.end()) - whole.address};
  }
  const std::uint64_t wanted =
      std::min(whole.end() - kept, changed ? changed->address : whole.end());
  const std::uint64_t start = std::max(cut_below(wanted), whole.address);
  return {start, whole.end() - start};
}

std::string copy_part(const fs::path& folder, const std::string& name, const AddressRange& whole,
                      const AddressRange& part) {
  if (name.empty()) return name;
  std::string copy = fmt::format("part-{}-{}", part.bytes, name);
  ChunkReader from(folder / name);
  ChunkWriter to(folder / copy);
  for (std::uint64_t done = 0; done < part.bytes; done += kChunkBytes) {
    to.append(from.at(part.address - whole.address + done,
                      std::min<std::uint64_t>(kChunkBytes, part.bytes - done)));
  }
  return copy;
}

}  // namespace

bool trim_pools(Snapshot& snapshot, const std::function<bool()>& reproduces) {
  const std::vector<Region> whole = snapshot.regions;
  const auto threads =
      static_cast<std::uint64_t>(volume(snapshot.launch.grid) * volume(snapshot.launch.block));
  const std::uint64_t first = std::max(kLeastKept, kKeptForEachThread * threads);
  std::map<std::size_t, std::optional<AddressRange>> pools;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (!whole[i].variable && !whole[i].found_in && !snapshot.has_texture_in(whole[i]) &&
        whole[i].range.bytes > 4 * first)
      pools[i] = changed_part(snapshot.folder, whole[i]);
  }
  for (const std::uint64_t kept : {first, kSecondTryFactor * first}) {
    std::vector<Region> cut = whole;
    for (const auto& [i, changed] : pools) {
      const AddressRange& range = whole[i].range;
      cut[i].range = kept_part(range, is_parameter(snapshot.launch, range.address), changed,
                               std::min(kept, range.bytes));
    }
    if (pools.empty() || 2 * bytes_in(cut) > bytes_in(whole)) break;
    for (const auto& pool : pools) {
      Region& region = cut[pool.first];
      for (std::string* file : {&region.before, &region.after})
        *file = copy_part(snapshot.folder, *file, whole[pool.first].range, region.range);
    }
    snapshot.regions = std::move(cut);
    if (reproduces()) return true;
    snapshot.regions = whole;
  }
  return false;
}

}  // namespace launchtune
