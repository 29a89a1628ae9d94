#include "gpu/worker/fixed_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gpu/protocol/device.h"

namespace launchtune {
namespace {

/// The ranges, rounded outwards to whole steps, and joined where they then touch.
std::vector<AddressRange> whole_steps(std::vector<AddressRange> ranges, std::uint64_t step) {
  std::ranges::sort(ranges, {}, &AddressRange::address);
  std::vector<AddressRange> joined;
  for (const AddressRange& range : ranges) {
    const std::uint64_t begin = range.address / step * step;
    const std::uint64_t end = (range.end() + step - 1) / step * step;
    if (joined.empty() || joined.back().end() < begin) joined.push_back({begin, 0});
    joined.back().bytes = std::max(joined.back().end(), end) - joined.back().address;
  }
  return joined;
}

/// The pages under the ranges, with a cut at the first page boundary in each.
std::vector<AddressRange> pieces_of(const std::vector<AddressRange>& ranges, std::uint64_t page) {
  std::set<std::uint64_t> cuts;
  for (const AddressRange& range : ranges) cuts.insert((range.address + page - 1) / page * page);

  std::vector<AddressRange> pieces;
  for (const AddressRange& whole : whole_steps(ranges, page)) {
    for (std::uint64_t begin = whole.address; begin < whole.end(); begin = pieces.back().end()) {
      const auto cut = cuts.upper_bound(begin);
      const std::uint64_t end = cut == cuts.end() ? whole.end() : std::min(*cut, whole.end());
      pieces.push_back({begin, end - begin});
    }
  }
  return pieces;
}

CUmemAllocationProp device_memory() {
  CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                           .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  require(cuCtxGetDevice(&kind.location.id), "asking for the GPU");
  return kind;
}

std::size_t page_size(const CUmemAllocationProp& kind) {
  std::size_t page = 0;
  require(cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED),
          "asking for the size of a page");
  return page;
}

}  // namespace

FixedMemory::Held::~Held() {
  if (release_ != nullptr && std::uncaught_exceptions() == 0)
    release_(range_.address, range_.bytes);
}

FixedMemory::FixedMemory(const std::vector<AddressRange>& ranges, CUstream stream)
    : stream_(stream) {
  if (ranges.empty()) return;
  const CUmemAllocationProp kind = device_memory();
  const std::size_t page = page_size(kind);
  for (const AddressRange& range :
       whole_steps(ranges, std::max<std::uint64_t>(kReservationStep, page)))
    reserve(range);

  pieces_ = pieces_of(ranges, page);
  sets_.emplace_back();
  for (const AddressRange& range : whole_steps(ranges, page)) sets_[0].push_back(allocate(range));
  use_pages(0);
}

FixedMemory::FixedMemory(std::uint64_t bytes, CUstream stream) : stream_(stream) {
  const CUmemAllocationProp kind = device_memory();
  const std::size_t page = page_size(kind);
  const std::uint64_t whole = (bytes + page - 1) / page * page;
  const std::uint64_t margin = std::max<std::uint64_t>(kReservationStep, page);
  CUdeviceptr given = 0;
  require(cuMemAddressReserve(&given, whole + 2 * margin, 0, 0, 0), "reserving addresses");
  reservations_.emplace_back(AddressRange{given, whole + 2 * margin}, cuMemAddressFree);
  sets_.emplace_back().push_back(allocate({given + margin, whole}));
  use_pages(0);
}

void FixedMemory::reserve(AddressRange range) {
  CUdeviceptr given = 0;
  require(cuMemAddressReserve(&given, range.bytes, 0, range.address, 0),
          "reserving a buffer's address");
  reservations_.emplace_back(AddressRange{given, range.bytes}, cuMemAddressFree);
  if (given != range.address)
    throw DeviceLost(
        fmt::format("the addresses from {:#x} to {:#x} are not free", range.address, range.end()),
        false);
}

FixedMemory::Pages FixedMemory::allocate(AddressRange range) {
  const CUmemAllocationProp kind = device_memory();
  Pages pages{range};
  require_room(cuMemCreate(pages.handle.receive(), range.bytes, &kind, 0), range.bytes);
  return pages;
}

void FixedMemory::add_pages(const std::function<void(std::uint64_t)>& before_each) {
  std::vector<Pages> set;
  for (const AddressRange& piece : pieces_) {
    before_each(piece.bytes);
    set.push_back(allocate(piece));
  }
  if (!set.empty()) sets_.push_back(std::move(set));
}

void FixedMemory::use_pages(std::size_t set) {
  if (sets_.empty()) return;
  if (!mappings_.empty()) require(cuStreamSynchronize(stream_), "running the kernel");
  mappings_.clear();

  const CUmemAccessDesc access{device_memory().location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  for (Pages& pages : sets_.at(set)) {
    const auto [address, bytes] = pages.range;
    require(cuMemMap(address, bytes, 0, pages.handle.get(), 0), "mapping a buffer at its address");
    mappings_.emplace_back(pages.range, cuMemUnmap);
    require(cuMemSetAccess(address, bytes, &access, 1), "mapping a buffer at its address");
    if (!std::exchange(pages.is_cleared, true))
      require(cuMemsetD8Async(address, 0, bytes, stream_), "clearing memory");
  }
}

}  // namespace launchtune
