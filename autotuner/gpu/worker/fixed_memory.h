#pragma once

#include <cstdint>
#include <vector>

#include "base/address_range.h"
#include "gpu/worker/driver.h"

namespace launchtune {

/// The driver takes address space in steps of this size, and passes over a wish that is not aligned
/// to them.
constexpr std::uint64_t kReservationStep = 32 << 20;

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

 private:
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
  void map(AddressRange range, const CUmemAllocationProp& kind);

  CUstream stream_;
  std::vector<Held> reservations_;
  std::vector<Held> mappings_;  // after the reservations, so that they go first
};

}  // namespace launchtune
