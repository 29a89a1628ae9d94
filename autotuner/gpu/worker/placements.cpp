#include "gpu/worker/placements.h"

#include <algorithm>

#include "base/error.h"

namespace launchtune {
namespace {

std::size_t free_bytes() {
  std::size_t available = 0;
  std::size_t total = 0;
  require(cuMemGetInfo(&available, &total), "asking for the GPU's memory");
  return available;
}

}  // namespace

void Placements::find_movable() {
  const bool is_registered = std::ranges::any_of(
      buffers_.all(), [](const LiveBuffer& buffer) { return buffer.plan.declared_at != 0; });
  const auto has_pointers = [](const ValueProfile& values) { return values.pointers > 0; };
  if (is_registered && std::ranges::any_of(buffers_.profile_inputs(), has_pointers)) return;

  for (const LiveBuffer& buffer : buffers_.all()) {
    if (buffer.plan.fixed_at == 0 && can_relocate(buffer))
      first_addresses_[buffer.index] = buffer.address;
  }
}

/// Allocations that follow each other have their pages at the same distances, and so much the same
/// times. Gaps of random size make the placements independent.
Placements::Rooms Placements::allocate(std::vector<Memory>& gaps) {
  const auto leave_gap = [&](std::uint64_t before_bytes) {
    const std::uint64_t most_pages =
        std::max<std::uint64_t>(helpers_.l2_bytes() / 4 / kPageBytes, 3);
    const std::uint64_t pages = random_() % (most_pages + 1);
    if (before_bytes >= kPageBytes && pages > 0)
      gaps.emplace_back(pages * kPageBytes, helpers_.stream());
  };

  Rooms rooms;
  for (const auto& [index, address] : first_addresses_) {
    const std::uint64_t bytes = buffers_.all()[index].plan.bytes();
    leave_gap(bytes);
    rooms.try_emplace(index, bytes, helpers_.stream());
  }
  buffers_.fixed().add_pages(leave_gap);
  return rooms;
}

std::size_t Placements::add(std::size_t wanted) {
  if (others_.empty()) find_movable();
  const bool has_fixed = std::ranges::any_of(
      buffers_.all(), [](const LiveBuffer& buffer) { return buffer.plan.fixed_at != 0; });
  if (first_addresses_.empty() && !has_fixed) return 1;

  // The audit, and the kernel's own local memory, need the rest.
  const std::size_t reserve = free_bytes() / 4 * 3;
  std::vector<Memory> gaps;
  try {
    while (count() < wanted && free_bytes() > reserve) others_.push_back(allocate(gaps));
  } catch (const EnvironmentError&) {
    return count();  // another process has taken the memory meanwhile
  }
  return std::min(count(), wanted);
}

bool Placements::enter(std::size_t placement) {
  placement %= count();
  if (std::exchange(present_, placement) == placement) return false;

  for (const auto& [index, first] : first_addresses_)
    buffers_.place(index, placement == 0 ? first : others_[placement - 1].at(index).address());
  buffers_.fixed().use_pages(placement);
  buffers_.distrust();
  return true;
}

Launch Placements::redirect(Launch launch) const {
  std::vector<Relocation> moves;
  for (const auto& [index, first] : first_addresses_) {
    const LiveBuffer& buffer = buffers_.all()[index];
    if (buffer.plan.declared_at != 0 && buffer.address != first)
      moves.push_back({{first, buffer.plan.bytes()}, buffer.address});
  }
  if (moves.empty()) return launch;
  return relocated(std::move(launch), buffers_, moves);
}

}  // namespace launchtune
