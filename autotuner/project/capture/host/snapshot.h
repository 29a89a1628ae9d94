#pragma once

// A captured launch, on its way to a config.

#include <algorithm>
#include <optional>

#include "base/buffer_kinds.h"
#include "base/feedback.h"
#include "base/files.h"
#include "base/scalar.h"
#include "plan/compile/cubin.h"
#include "project/capture/injected/wire.h"

namespace launchtune {

/// Part or all of an allocation, or a variable of the module. It becomes a buffer of the config.
struct Region {
  enum class Typing { unknown, guessed, declared };

  AddressRange range;  ///< In the program.
  std::optional<Variable> variable;
  std::optional<std::size_t>
      found_in;        ///< The earlier region that points here, if no parameter does.
  std::string before;  ///< A file of the capture. Empty for one that is only written.
  std::string after;   ///< The same. Empty for an input.

  std::string name;
  std::string declared;  ///< The C++ type of its elements, if that is known.
  Scalar scalar = Scalar::u8;
  Typing typing = Typing::unknown;
  bool may_be_written = true;
  bool checked = true;
  std::optional<Tolerance> tolerance;  ///< Only if the user gave one.
  double typical = 1;                  ///< The magnitude of a floating output.

  [[nodiscard]] std::uint64_t count() const { return range.bytes / size_of(scalar); }
  [[nodiscard]] bool is_checked_output() const { return checked && !after.empty(); }
  /// Whether it can be read as values of this size.
  [[nodiscard]] bool divides_into(unsigned size) const {
    return range.address % size == 0 && range.bytes % size == 0;
  }
};

inline std::uint64_t bytes_in(const std::vector<Region>& regions) {
  std::uint64_t bytes = 0;
  for (const Region& region : regions) bytes += region.range.bytes;
  return bytes;
}

constexpr const char* kCapturedCubin = "module.cubin";
constexpr const char* kCapturedPtx = "module.ptx";

struct Snapshot {
  fs::path folder;
  SeenLaunch launch;
  std::size_t number = 1;  ///< Among the launches that the pattern names.
  double seconds = 0;      ///< Roughly.
  KernelFacts facts;
  std::string arch;
  std::shared_ptr<const std::string> image;  ///< The fatbin or the PTX that the driver was given.
  bool has_ptx = false;
  /// After a device link: the PTX files of all that was linked, in order, with the kernel's own.
  std::vector<std::string> linked_ptx;
  bool uses_heap = false;
  std::vector<Region> regions;
  std::vector<SeenTexture> textures;
  std::vector<SeenLaunch> other_launches;  ///< Of this kernel, one for each shape.

  [[nodiscard]] std::uint64_t bytes() const { return bytes_in(regions); }
  [[nodiscard]] bool has_texture_in(const Region& region) const {
    return std::ranges::any_of(
        textures, [&](const SeenTexture& each) { return region.range.holds(each.address); });
  }
  /// Announces a step, if there is so much data that it will take a while.
  void tell(const Feedback& feedback, const std::string& step) const {
    constexpr std::uint64_t kMuch = 128 << 20;
    if (bytes() >= kMuch) feedback.notice(step);
  }
};

/// The file for what a region holds after the launch.
inline std::string after_file(const Region& region) {
  return fs::path(region.before).stem().string() + "-after.bin";
}

/// A launch that cannot be captured, or that does not replay. Nothing is written.
class Refusal : public InputError {
 public:
  Refusal(const std::string& why, std::string remedy)
      : InputError({}, "cannot capture: " + why, std::move(remedy)) {}
};

/// The launch reaches more memory than may be saved.
class TooLarge : public Refusal {
 public:
  using Refusal::Refusal;
};

}  // namespace launchtune
