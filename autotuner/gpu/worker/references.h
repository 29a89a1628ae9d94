#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpu/worker/buffers.h"

namespace launchtune {

struct Fault {
  std::string reason;
  Mismatch mismatch;
};

/// Reads the tallies of the passes that it queued, so that a whole check waits for the GPU once.
using PendingCheck = std::function<std::optional<Fault>(const std::vector<Tally>&)>;

/// The scalar at `index` from `base` as text, or "unwritten".
std::string describe_element(const Buffer& plan, CUdeviceptr base, std::uint64_t index,
                             CUstream stream);

/// "out[3].x is 1, expected 2 (5 of 100 values differ)", from the tally of a comparison that found
/// a mismatch.
std::string describe_mismatch(const LiveBuffer& buffer, CUdeviceptr reference, const Tally& tally,
                              CUstream stream);

/// What one output should hold, and how closely.
class Reference {
 public:
  enum class Leeway {
    config,    ///< The config's tolerance.
    rounding,  ///< Also any plausible rounding, since the config's was not chosen for other data.
    planted,   ///< The same, of the largest value: an extreme leaves its rounding error in its
               ///< neighbours.
  };

  Reference(const LiveBuffer& buffer, Helpers& helpers) : buffer_(buffer), helpers_(helpers) {}

  [[nodiscard]] const LiveBuffer& buffer() const { return buffer_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] Tolerance tolerance() const { return tolerance_; }
  /// Of its values. Those within `take`'s least tolerance of zero are not informative.
  [[nodiscard]] const ValueProfile& profile() const { return profile_; }
  [[nodiscard]] bool is_set() const { return count_ > 0; }

  void load(const FileData& file);
  /// Takes what the buffer holds now. Any tolerance is at least `least`.
  void take(Leeway leeway, Tolerance least = {});
  /// Queues the comparison of the buffer with this. With `zeroed`, the buffer began as zeros in
  /// place of poison.
  void compare(bool zeroed, std::vector<PendingCheck>& pending);
  /// Lets each element that differs now differ from here on. Returns whether any does.
  bool widen();
  /// How far the buffer is from this: at the median, or in its sum.
  double distance();

 private:
  void choose_tolerance(Leeway leeway, Tolerance least);
  ValueProfile profile_of(CUdeviceptr address, std::uint64_t count, Tolerance tolerance = {});
  ValueProfile differences();
  PendingCheck compare_elements(bool zeroed);
  PendingCheck compare_sum(unsigned lane);
  std::optional<Fault> compare_unordered();
  [[nodiscard]] CompareTask element_task() const;
  /// Adds what is needed to name the cause.
  Fault fault(std::string reason, std::uint64_t differing,
              std::optional<double> error = std::nullopt);

  const LiveBuffer& buffer_;
  Helpers& helpers_;
  Memory memory_;
  Memory slack_;  ///< A double for each element, once it has been widened.
  std::uint64_t count_ = 0;
  Tolerance tolerance_;
  ValueProfile profile_;
};

}  // namespace launchtune
