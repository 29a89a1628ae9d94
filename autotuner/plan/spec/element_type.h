#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/scalar.h"
#include "plan/spec/value.h"

namespace launchtune {

/// A scalar, or one of CUDA's vector types such as float4.
struct ElementType {
  Scalar scalar = Scalar::f32;
  unsigned lanes = 1;

  [[nodiscard]] unsigned size() const { return size_of(scalar) * lanes; }
  [[nodiscard]] unsigned alignment() const;
};

/// Reads a type in its C, CUDA or NumPy spelling. Throws InputError for an unknown one.
ElementType parse_element_type(std::string_view name, const Location& where);

/// "float", "uint8".
std::string_view name_of(Scalar scalar);

/// The bits of a value in this type. Throws ValueError if it does not fit.
std::uint64_t encode(Scalar scalar, const Value& value);

}  // namespace launchtune
