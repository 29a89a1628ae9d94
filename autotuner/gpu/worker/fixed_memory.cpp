#include "gpu/worker/fixed_memory.h"

#include <fmt/core.h>

#include <algorithm>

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
  for (const AddressRange& range : whole_steps(ranges, page)) map(range, kind);
}

FixedMemory::FixedMemory(std::uint64_t bytes, CUstream stream) : stream_(stream) {
  const CUmemAllocationProp kind = device_memory();
  const std::size_t page = page_size(kind);
  const std::uint64_t whole = (bytes + page - 1) / page * page;
  const std::uint64_t margin = std::max<std::uint64_t>(kReservationStep, page);
  CUdeviceptr given = 0;
  require(cuMemAddressReserve(&given, whole + 2 * margin, 0, 0, 0), "reserving addresses");
  reservations_.emplace_back(AddressRange{given, whole + 2 * margin}, cuMemAddressFree);
  map({given + margin, whole}, kind);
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

void FixedMemory::map(AddressRange range, const CUmemAllocationProp& kind) {
  Owner<CUmemGenericAllocationHandle, cuMemRelease> pages;  // the mapping keeps them alive
  require_room(cuMemCreate(pages.receive(), range.bytes, &kind, 0), range.bytes);
  require(cuMemMap(range.address, range.bytes, 0, pages.get(), 0),
          "mapping a buffer at its address");
  mappings_.emplace_back(range, cuMemUnmap);
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  require(cuMemSetAccess(range.address, range.bytes, &access, 1),
          "mapping a buffer at its address");
  require(cuMemsetD8Async(range.address, 0, range.bytes, stream_), "clearing memory");
}

}  // namespace launchtune
