#include "plan/spec/element_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/scalar_bits.h"
#include "base/text.h"

namespace launchtune {
namespace {

struct Spellings {
  Scalar scalar;
  std::string_view names;  ///< Separated by commas. The first is the one that launchtune prints.
  std::string_view vector_stems;  ///< What comes before the lane count in its vector types.
};

constexpr std::array<Spellings, 15> kSpellings{{
    {Scalar::boolean, "bool", ""},
    {Scalar::u8, "uint8,uint8_t,unsigned char,uchar,byte", "uchar"},
    {Scalar::u16, "uint16,uint16_t,unsigned short,ushort", "ushort"},
    {Scalar::u32, "uint32,uint32_t,unsigned,unsigned int,uint", "uint"},
    {Scalar::u64, "uint64,uint64_t,size_t,unsigned long,unsigned long long,ulong,pointer",
     "ulong,ulonglong"},
    {Scalar::i8, "int8,int8_t,signed char", "char"},
    {Scalar::i16, "int16,int16_t,short", "short"},
    {Scalar::i32, "int,int32,int32_t", "int"},
    {Scalar::i64, "int64,int64_t,long,long long,ptrdiff_t", "long,longlong"},
    {Scalar::f16, "half,__half,float16", "half,__half"},
    {Scalar::bf16, "bfloat16,__nv_bfloat16,nv_bfloat16", "bfloat16,__nv_bfloat16,nv_bfloat16"},
    {Scalar::f32, "float,float32", "float"},
    {Scalar::f64, "double,float64", "double"},
    {Scalar::e4m3, "fp8_e4m3,__nv_fp8_e4m3,float8_e4m3fn", ""},
    {Scalar::e5m2, "fp8_e5m2,__nv_fp8_e5m2,float8_e5m2", ""},
}};

std::uint64_t encode_integer(Scalar scalar, const Value& value) {
  if (scalar == Scalar::u64 && std::holds_alternative<std::uint64_t>(value))
    return std::get<std::uint64_t>(value);
  if (const std::optional<std::int64_t> whole = as_whole(value)) {
    const std::uint64_t bits = static_cast<std::uint64_t>(*whole) & mask_of(scalar);
    const bool in_range =
        (*whole >= 0 || !is_unsigned(scalar)) && (scalar != Scalar::boolean || *whole <= 1);
    if (in_range && widen(scalar, bits) == *whole) return bits;
  }
  const double real = as_double(value);
  throw ValueError(
      fmt::format(fmt::runtime(real == std::floor(real) ? "{} does not fit in {}"
                                                        : "the fraction {} cannot be {}"),
                  to_text(value), name_of(scalar)));
}

}  // namespace

unsigned ElementType::alignment() const {
  return lanes == 3 ? size_of(scalar) : std::min(size(), 16U);
}

ElementType parse_element_type(std::string_view name, const Location& where) {
  if (name.starts_with("std::")) name.remove_prefix(5);
  if (name == "cuFloatComplex" || name == "cuComplex") return {Scalar::f32, 2};
  if (name == "cuDoubleComplex") return {Scalar::f64, 2};
  for (const unsigned lanes : {2U, 4U}) {
    if (name == fmt::format("__nv_fp8x{}_e4m3", lanes)) return {Scalar::e4m3, lanes};
    if (name == fmt::format("__nv_fp8x{}_e5m2", lanes)) return {Scalar::e5m2, lanes};
  }
  // As on the host: it is unsigned on aarch64.
  if (name == "char") return {std::is_signed_v<char> ? Scalar::i8 : Scalar::u8, 1};
  if (name == "dim3") return {Scalar::u32, 3};
  std::vector<std::string> known;
  for (const Spellings& each : kSpellings) {
    for (const std::string_view spelling : split(each.names, ',')) {
      if (name == spelling) return {each.scalar, 1};
    }
    const bool pairs_only = each.scalar == Scalar::f16 || each.scalar == Scalar::bf16;
    for (const std::string_view stem : split(each.vector_stems, ',')) {
      for (unsigned lanes = pairs_only ? 2 : 1; !stem.empty() && lanes <= (pairs_only ? 2U : 4U);
           ++lanes) {
        if (name == fmt::format("{}{}", stem, lanes)) return {each.scalar, lanes};
      }
    }
    known.emplace_back(name_of(each.scalar));
  }
  known.insert(known.end(), {"float4", "struct"});
  throw InputError(where, fmt::format("unknown type {}", quote(name)), suggest(name, known));
}

std::string_view name_of(Scalar scalar) {
  const std::string_view names = std::ranges::find(kSpellings, scalar, &Spellings::scalar)->names;
  return names.substr(0, names.find(','));
}

std::uint64_t encode(Scalar scalar, const Value& value) {
  if (!is_floating(scalar)) return encode_integer(scalar, value);
  const double real = as_double(value);
  const std::uint64_t bits = floating_bits(scalar, real);
  if (std::isfinite(real) && !std::isfinite(to_double(scalar, bits))) {
    throw ValueError(fmt::format("{} does not fit in {}", real, name_of(scalar)));
  }
  return bits;
}

}  // namespace launchtune
