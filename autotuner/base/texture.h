#pragma once

#include <array>
#include <cstdint>

#include "base/dim3.h"
#include "base/scalar.h"

namespace launchtune {

/// A texture or surface object, without the memory behind it. The numbers are those of cuda.h.
struct Texture {
  enum class Layout { linear, pitched, array };

  std::uint64_t handle = 0;  ///< The object's value, which kernels are given.
  bool is_surface = false;
  Layout layout = Layout::linear;
  Scalar scalar = Scalar::f32;
  unsigned channels = 1;
  Dim3 size{0, 0, 0};        ///< In texels. An axis that it does not have is 0.
  std::uint64_t pitch = 0;   ///< The bytes from one row to the next, if it is pitched.
  unsigned array_flags = 0;  ///< CUDA_ARRAY3D_*.
  std::array<unsigned, 3> address_modes{};  ///< CUaddress_mode.
  bool interpolates = false;
  unsigned flags = 0;  ///< CU_TRSF_*.
  std::array<float, 4> border{};

  [[nodiscard]] std::uint64_t row_bytes() const { return size[0] * channels * size_of(scalar); }
  /// From its first texel to its last. An array's rows are packed.
  [[nodiscard]] std::uint64_t bytes() const {
    const auto rows =
        static_cast<std::uint64_t>((size[1] > 0 ? size[1] : 1) * (size[2] > 0 ? size[2] : 1));
    return (rows - 1) * (layout == Layout::pitched ? pitch : row_bytes()) + row_bytes();
  }
};

// A config's words for these values. A flag's place is the number of its bit.
inline constexpr std::array<const char*, 3> kTextureLayouts{"linear", "pitched", "array"};
inline constexpr std::array<const char*, 4> kAddressModes{"wrap", "clamp", "mirror", "border"};
inline constexpr std::array<const char*, 7> kTextureFlags{
    "read_as_integer", "normalized_coordinates", "", "", "srgb", "disable_trilinear_optimization",
    "seamless_cubemap"};
inline constexpr std::array<const char*, 4> kArrayFlags{"layered", "surface", "cubemap", "gather"};

/// A texture over a place in a buffer. An array is copied from there before a launch, and back
/// after it.
struct BoundTexture {
  Texture texture;
  std::size_t buffer = 0;
  std::uint64_t offset = 0;  ///< In bytes.
};

}  // namespace launchtune
