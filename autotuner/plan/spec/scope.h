#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "plan/spec/value.h"

namespace launchtune {

/// When a name gets its value. A set of these says what an expression may depend on.
enum Source : unsigned {
  kFromDevice = 1,
  kFromProblem = 2,
  kFromParameters = 4,
  kFromBlock = 8,
  kFromGrid = 16,
  kFromIndex = 32,

  kPerSweep = kFromDevice | kFromProblem,
  kPerCandidate = kPerSweep | kFromParameters | kFromBlock,
  kPerLaunch = kPerCandidate | kFromGrid,
};

/// The places of the built-in names in Bindings. A kernel's problem names and parameters follow
/// them.
enum Slot : std::size_t {
  kSlotSms,
  kSlotArch,
  kSlotThreadsPerSm,
  kSlotSharedPerSm,
  kSlotSharedPerBlock,
  kSlotWarpSize,
  kSlotBlock,  ///< x, y, z
  kSlotBlockThreads = kSlotBlock + 3,
  kSlotGrid,  ///< x, y, z
  kSlotIndex = kSlotGrid + 3,
  kFirstOwnSlot,
};

/// The value of each name in a Scope, by slot.
using Bindings = std::vector<Value>;

struct Name {
  std::string text;
  Source source;
  std::size_t slot;
};

/// The names that one kernel's expressions can use.
class Scope {
 public:
  /// Adds a name, which hides an earlier one of the same spelling, and returns its slot.
  std::size_t add(std::string text, Source source) {
    names_.push_back({std::move(text), source, size_});
    return size_++;
  }

  [[nodiscard]] const Name* find(std::string_view text) const {
    for (auto name = names_.rbegin(); name != names_.rend(); ++name) {
      if (name->text == text) return &*name;
    }
    return nullptr;
  }

  [[nodiscard]] const std::vector<Name>& names() const { return names_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t size_ = kFirstOwnSlot;
  std::vector<Name> names_{{"device.sms", kFromDevice, kSlotSms},
                           {"device.arch", kFromDevice, kSlotArch},
                           {"device.threads_per_sm", kFromDevice, kSlotThreadsPerSm},
                           {"device.shared_per_sm", kFromDevice, kSlotSharedPerSm},
                           {"device.shared_per_block", kFromDevice, kSlotSharedPerBlock},
                           {"device.warp_size", kFromDevice, kSlotWarpSize},
                           {"block.x", kFromBlock, kSlotBlock},
                           {"block.y", kFromBlock, kSlotBlock + 1},
                           {"block.z", kFromBlock, kSlotBlock + 2},
                           {"block.threads", kFromBlock, kSlotBlockThreads},
                           {"grid.x", kFromGrid, kSlotGrid},
                           {"grid.y", kFromGrid, kSlotGrid + 1},
                           {"grid.z", kFromGrid, kSlotGrid + 2},
                           {"i", kFromIndex, kSlotIndex},
                           {"index", kFromIndex, kSlotIndex}};
};

}  // namespace launchtune
