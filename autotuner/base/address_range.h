#pragma once

#include <cstdint>

namespace launchtune {

/// A stretch of a GPU's address space.
struct AddressRange {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;

  [[nodiscard]] std::uint64_t end() const { return address + bytes; }
  [[nodiscard]] bool holds(std::uint64_t pointer) const { return pointer - address < bytes; }
};

/// Device memory lies between these two, so a number outside them is no pointer to it.
constexpr std::uint64_t kLowestAddress = std::uint64_t{1} << 32;
constexpr std::uint64_t kHighestAddress = std::uint64_t{1} << 57;

/// The driver takes address space in steps of this size, and passes over a wish that is not aligned
/// to them.
constexpr std::uint64_t kReservationStep = 32 << 20;

}  // namespace launchtune
