#pragma once

// Conversions between a scalar's bits, held in the low end of 64, and its value. For host and
// device code.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>

#include "base/scalar.h"

namespace launchtune {

template <class To, class From>
LAUNCHTUNE_SHARED To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// All the bits that a value of this type occupies.
LAUNCHTUNE_SHARED constexpr std::uint64_t mask_of(Scalar type) {
  return ~std::uint64_t{0} >> (64 - 8 * size_of(type));
}

/// An integer widened to 64 bits, with its sign if it has one.
LAUNCHTUNE_SHARED inline std::int64_t widen(Scalar type, std::uint64_t bits) {
  const unsigned spare = is_unsigned(type) ? 0 : 64 - 8 * size_of(type);
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

LAUNCHTUNE_SHARED constexpr __nv_fp8_interpretation_t fp8_kind(Scalar type) {
  return type == Scalar::e4m3 ? __NV_E4M3 : __NV_E5M2;
}

LAUNCHTUNE_SHARED inline double to_double(Scalar type, std::uint64_t bits) {
  switch (type) {
    case Scalar::e4m3:
    case Scalar::e5m2:
      return __half2float(__nv_cvt_fp8_to_halfraw(static_cast<std::uint8_t>(bits), fp8_kind(type)));
    case Scalar::f16:
      return __half2float(same_bits<__half>(static_cast<std::uint16_t>(bits)));
    case Scalar::bf16:
      return __bfloat162float(same_bits<__nv_bfloat16>(static_cast<std::uint16_t>(bits)));
    case Scalar::f32:
      return same_bits<float>(static_cast<std::uint32_t>(bits));
    case Scalar::f64:
      return same_bits<double>(bits);
    default:
      return is_unsigned(type) ? static_cast<double>(bits) : static_cast<double>(widen(type, bits));
  }
}

/// The nearest value of a floating type.
LAUNCHTUNE_SHARED inline std::uint64_t floating_bits(Scalar type, double value) {
  switch (type) {
    case Scalar::e4m3:
    case Scalar::e5m2:
      return __nv_cvt_double_to_fp8(value, __NV_NOSAT, fp8_kind(type));
    case Scalar::f16:
      return same_bits<std::uint16_t>(__double2half(value));
    case Scalar::bf16:
      return same_bits<std::uint16_t>(__double2bfloat16(value));
    case Scalar::f32:
      return same_bits<std::uint32_t>(static_cast<float>(value));
    default:
      return same_bits<std::uint64_t>(value);
  }
}

}  // namespace launchtune
