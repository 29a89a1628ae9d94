// How nvcc wraps a file's GPU code.
#pragma once

#include <cstdint>
#include <string_view>

namespace launchtune {

/// The images follow it.
struct FatbinHeader {
  static constexpr std::string_view kMagic = "\x50\xed\x55\xba";

  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t bytes;
};

/// What CUDA's runtime hands to the driver.
struct FatbinWrapper {
  static constexpr std::string_view kMagic = "\xb1\x43\x62\x46";

  std::uint32_t magic;
  std::uint32_t version;
  const void* fatbin;
  /// After a device link, the version is 2, and these are the fatbins that were linked, up to a
  /// null.
  const void* const* objects;
};

}  // namespace launchtune
