// A copy in which each thread has kItems loads in flight before its first store. The grid must cover the data exactly.
// With __restrict__, the compiler would move stores up between the loads, to save registers.
template <int kItems>
__global__ void copy(float4* out, const float4* in) {
  const size_t first = static_cast<size_t>(blockIdx.x) * blockDim.x * kItems + threadIdx.x;
  float4 items[kItems];
#pragma unroll
  for (int k = 0; k < kItems; ++k) items[k] = in[first + k * blockDim.x];
#pragma unroll
  for (int k = 0; k < kItems; ++k) out[first + k * blockDim.x] = items[k];
}
