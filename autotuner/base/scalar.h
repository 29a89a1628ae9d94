#pragma once

// Plain declarations, shared by host code and the worker's own kernels.

#ifdef __CUDACC__
#define LAUNCHTUNE_SHARED __host__ __device__
#else
#define LAUNCHTUNE_SHARED
#endif

namespace launchtune {

/// The number types that buffers and arguments are made of.
enum class Scalar : int {
  boolean,
  u8,
  u16,
  u32,
  u64,
  i8,
  i16,
  i32,
  i64,
  f16,
  bf16,
  f32,
  f64,
  e4m3,
  e5m2
};

LAUNCHTUNE_SHARED constexpr bool is_floating(Scalar type) { return type >= Scalar::f16; }
LAUNCHTUNE_SHARED constexpr bool is_unsigned(Scalar type) { return type <= Scalar::u64; }

LAUNCHTUNE_SHARED constexpr unsigned size_of(Scalar type) {
  switch (type) {
    case Scalar::boolean:
    case Scalar::u8:
    case Scalar::i8:
    case Scalar::e4m3:
    case Scalar::e5m2:
      return 1;
    case Scalar::u16:
    case Scalar::i16:
    case Scalar::f16:
    case Scalar::bf16:
      return 2;
    case Scalar::u32:
    case Scalar::i32:
    case Scalar::f32:
      return 4;
    default:
      return 8;
  }
}

}  // namespace launchtune
