#pragma once

// How close an output must be to its reference. docs/output-check.md gives the reasons for the
// numbers.

#include <algorithm>

#include "base/buffer_kinds.h"
#include "base/scalar.h"

namespace launchtune {

/// Its absolute part is only a start: `scaled_tolerance` fits it to an output.
inline Tolerance default_tolerance(Scalar scalar) {
  switch (scalar) {
    case Scalar::e4m3:  // one step of each
      return {0, 0x1p-3};
    case Scalar::e5m2:
      return {0, 0x1p-2};
    case Scalar::f16:
      return {1e-4, 2e-3};
    case Scalar::bf16:
      return {1e-4, 1.6e-2};
    case Scalar::f32:
      return {1e-6, 1e-4};
    case Scalar::f64:
      return {1e-14, 1e-10};
    default:
      return {};
  }
}

/// The largest relative error that another order of arithmetic plausibly causes.
inline double rounding_limit(Scalar scalar) {
  switch (scalar) {
    case Scalar::e4m3:
    case Scalar::e5m2:
      return default_tolerance(scalar).relative;
    case Scalar::f16:
      return 1e-2;
    case Scalar::bf16:
      return 4e-2;
    case Scalar::f32:
      return 1e-3;
    case Scalar::f64:
      return 1e-6;
    default:
      return 0;
  }
}

/// The tolerance for a floating output whose config gives no `absolute`. `typical` is the output's
/// median magnitude, and `noise` is how far rounding its inputs moves it, or 0 if that has not been
/// measured.
inline Tolerance scaled_tolerance(Scalar scalar, double relative, double typical, double noise) {
  const Tolerance usual = default_tolerance(scalar);
  const double scaled = 0.1 * usual.relative * typical;
  // Half's subnormal values start at 6e-5, and among them one step can exceed the relative
  // tolerance.
  const double step = scalar == Scalar::f16   ? 0x1p-24
                      : scalar == Scalar::f64 ? 0x1p-1022
                                              : 0x1p-126;
  if (relative >= usual.relative) return {std::max({scaled, noise, step}), relative};
  // A strict `relative` must not be swamped by the absolute part.
  return {std::max({0.1 * relative * typical, std::min(usual.absolute, scaled), step}), relative};
}

}  // namespace launchtune
