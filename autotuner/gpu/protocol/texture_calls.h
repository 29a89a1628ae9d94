// Between a Texture and the driver's descriptions, for the worker and for the injected library.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <utility>

#include "base/texture.h"

namespace launchtune {

constexpr std::array<std::pair<Scalar, CUarray_format>, 8> kTexelFormats{
    {{Scalar::u8, CU_AD_FORMAT_UNSIGNED_INT8},
     {Scalar::u16, CU_AD_FORMAT_UNSIGNED_INT16},
     {Scalar::u32, CU_AD_FORMAT_UNSIGNED_INT32},
     {Scalar::i8, CU_AD_FORMAT_SIGNED_INT8},
     {Scalar::i16, CU_AD_FORMAT_SIGNED_INT16},
     {Scalar::i32, CU_AD_FORMAT_SIGNED_INT32},
     {Scalar::f16, CU_AD_FORMAT_HALF},
     {Scalar::f32, CU_AD_FORMAT_FLOAT}}};

/// The copy of a whole array to packed rows at an address, or from there.
inline CUDA_MEMCPY3D array_copy(const Texture& texture, CUarray array, CUdeviceptr rows,
                                bool to_array) {
  CUDA_MEMCPY3D copy{.srcMemoryType = to_array ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY,
                     .dstMemoryType = to_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE};
  copy.WidthInBytes = copy.srcPitch = copy.dstPitch = texture.row_bytes();
  copy.Height = copy.srcHeight = copy.dstHeight = std::max<std::int64_t>(texture.size[1], 1);
  copy.Depth = std::max<std::int64_t>(texture.size[2], 1);
  (to_array ? copy.srcDevice : copy.dstDevice) = rows;
  (to_array ? copy.dstArray : copy.srcArray) = array;
  return copy;
}

}  // namespace launchtune
