#pragma once

#include <cstdint>
#include <vector>

#include "gpu/worker/fixed_memory.h"
#include "gpu/worker/helpers.h"

namespace launchtune {

/// Bytes on each side of a buffer that a kernel must leave alone.
constexpr std::uint64_t kGuardBytes = 256 << 10;

constexpr std::uint64_t kPageBytes = 2 << 20;

/// Room for a buffer, with its guards.
class GuardedMemory {
 public:
  GuardedMemory() = default;
  GuardedMemory(std::uint64_t bytes, CUstream stream);

  [[nodiscard]] CUdeviceptr address() const { return memory_.address() + front_; }

 private:
  std::uint64_t front_ = 0;
  Memory memory_;
};

/// In fp8 or a narrow integer type the poison is also an ordinary value, which a sum must not drop.
inline bool poison_is_distinct(const Buffer& plan) {
  return plan.access == Access::write && size_of(plan.scalar) >= (is_floating(plan.scalar) ? 2 : 4);
}

/// One buffer of a problem on the device.
struct LiveBuffer {
  Buffer plan;
  CUdeviceptr address = 0;  ///< Where the kernel sees it. For a symbol, this follows the module,
                            ///< and is 0 if it has none.
  std::uint64_t count = 0;  ///< Of the launch that it is laid out for.
  bool stays_unchanged = false;  ///< It is `read_write`, but a right launch only reads it.
  GuardedMemory storage;         ///< Unless its address is given.
  Memory pristine;               ///< Its contents before any launch. A `write` buffer has none.
  Memory guard_pattern;  ///< Random, and its own, so that copying past the end of one buffer into
                         ///< another shows.

  /// In bytes. Only memory that the worker allocates has room for guards, and at a fixed address
  /// only up to the next buffer.
  std::uint64_t guard_before = 0;
  std::uint64_t guard_after = 0;
  std::size_t index = 0;           ///< Among the problem's buffers.
  bool is_behind_texture = false;  ///< A texture object holds its address.

  [[nodiscard]] std::uint64_t bytes() const { return count * size_of(plan.scalar); }
};

/// The buffers of a problem, and the ways to put them back as they were.
class Buffers {
 public:
  Buffers(const BufferSet& buffer_set, Helpers& helpers);

  [[nodiscard]] const std::vector<LiveBuffer>& all() const { return buffers_; }

  /// The least range that holds every buffer, and the address just past each.
  [[nodiscard]] AddressRange hull() const;
  [[nodiscard]] std::vector<ValueProfile> profile_inputs() const;

  /// Points a buffer at a module's variable, or at other memory of its size.
  void place(std::size_t buffer, CUdeviceptr address);
  /// Holds the buffers that have a fixed address.
  FixedMemory& fixed() { return fixed_; }
  /// Restores every input, poisons every output and renews the guards, except where the probe asks
  /// for other contents.
  void reset(const std::vector<std::uint64_t>& counts, const Probe& probe = {});
  /// For a check that has just found the `read` buffers and their guards as they should be. If
  /// nothing is launched first, the next `reset` leaves them alone.
  void trust_inputs() { trust_ = Trust::inputs; }
  /// Lets the GPU do the next `reset` while the host makes its request.
  void reset_ahead(const std::vector<std::uint64_t>& counts);
  /// Does only what a timed launch needs: restores what the last launch changed, unless the config
  /// says not to. Returns whether any buffer needed a whole reset.
  bool restore(const std::vector<std::uint64_t>& counts);
  /// Restoring leaves dirty lines in L2, whose write-back a warm launch pays for. A mere input is
  /// spared that.
  void stop_restoring(std::size_t buffer) { buffers_[buffer].stays_unchanged = true; }
  /// Leaves the memory that a registration owns as it was found.
  void give_back();
  /// After a wrong launch, nothing can be assumed to be as it was.
  void distrust();

  /// `bytes.data`, with the addresses of its buffers filled in.
  [[nodiscard]] std::string with_addresses(const Bytes& bytes) const;

 private:
  /// What is known to be as `reset` would leave it.
  enum class Trust { nothing, inputs, everything };

  /// Puts its guards around so many scalars.
  void lay_out(LiveBuffer& buffer, std::uint64_t count);
  void reset_one(LiveBuffer& buffer, std::uint64_t count);
  void apply(const Probe& probe);

  Helpers& helpers_;
  FixedMemory fixed_;
  std::vector<LiveBuffer> buffers_;
  Trust trust_ =
      Trust::nothing;  ///< It lasts until a launch: each follows a `reset` or a `restore`.
};

/// New device memory that holds a file's scalars.
Memory load_file(const FileData& file, Scalar scalar, CUstream stream);

}  // namespace launchtune
