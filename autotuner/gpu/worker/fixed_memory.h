#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/address_range.h"
#include "gpu/worker/driver.h"

namespace launchtune {

/// Zeroed device memory at addresses that the caller chooses, so that pointers to it which were
/// stored earlier hold.
class FixedMemory {
 public:
  /// Maps the pages under these ranges. Throws DeviceLost if this process has something else there:
  /// a new one, whose layout is randomised afresh, seldom does.
  FixedMemory(const std::vector<AddressRange>& ranges, CUstream stream);
  /// Maps at least so many bytes anywhere, with unmapped addresses on both sides.
  FixedMemory(std::uint64_t bytes, CUstream stream);

  /// The first of its mappings.
  [[nodiscard]] AddressRange mapped() const { return mappings_.at(0).range(); }

  /// Allocates another set of pages for the same ranges, and calls `before_each` with the size of
  /// each piece. Throws EnvironmentError if the GPU has too little memory.
  void add_pages(const std::function<void(std::uint64_t)>& before_each);
  /// Maps a set of pages in place of the present one. Set 0 is the first. Contents stay with their
  /// pages.
  void use_pages(std::size_t set);

 private:
  struct Pages {
    AddressRange range;
    Owner<CUmemGenericAllocationHandle, cuMemRelease> handle;
    bool is_cleared = false;
  };

  /// Owns a range, and gives it back with `release`.
  class Held {
   public:
    using Release = CUresult (*)(CUdeviceptr, std::size_t);
    Held(AddressRange range, Release release) : range_(range), release_(release) {}
    Held(Held&& other) noexcept
        : range_(other.range_), release_(std::exchange(other.release_, nullptr)) {}
    ~Held();
    [[nodiscard]] AddressRange range() const { return range_; }

   private:
    AddressRange range_;
    Release release_;
  };

  void reserve(AddressRange range);
  static Pages allocate(AddressRange range);

  CUstream stream_;
  /// The ranges, cut where a buffer starts, so that buffers can lie apart in the other sets.
  std::vector<AddressRange> pieces_;
  std::vector<Held> reservations_;
  std::vector<std::vector<Pages>> sets_;
  std::vector<Held> mappings_;  // last, so that they go first
};

}  // namespace launchtune
