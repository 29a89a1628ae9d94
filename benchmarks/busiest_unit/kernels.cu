// Ten kernels, each written to load another part of the GPU. main() launches each once, for Nsight
// Compute.

#include <mma.h>

#include <vector>

constexpr int kCount = 1 << 24;
constexpr int kBlock = 256;
constexpr int kChains = 8;

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Applies `step` to several independent values, so that latency is hidden.
template <class T, class Step>
__device__ void repeat(float* out, const float* in, int rounds, Step step) {
  const T seed = static_cast<T>(in[thread_index()]);
  T values[kChains];
#pragma unroll
  for (int k = 0; k < kChains; ++k) values[k] = seed + k;
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kChains; ++k) values[k] = step(values[k], values[(k + 3) % kChains]);
  }
  T sum = 0;
#pragma unroll
  for (int k = 0; k < kChains; ++k) sum += values[k];
  out[thread_index()] = static_cast<float>(sum);
}

extern "C" {

__global__ void stream(float* out, const float* in) { out[thread_index()] = in[thread_index()]; }

__global__ void reread(float* out, const float* in) {
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += __ldcg(in + (thread_index() + k * 65'536) % (1 << 20));
  out[thread_index()] = sum;
}

__global__ void conflicts(float* out, const float* in) {
  __shared__ float tile[8 * kBlock];
  for (int k = 0; k < 8; ++k) tile[k * kBlock + threadIdx.x] = in[thread_index()] + k;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += tile[(8 * threadIdx.x + 33 * k) % (8 * kBlock)];
  out[thread_index()] = sum;
}

__global__ void gather(float* out, const float* in) {
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += in[(thread_index() * 33 + k * 257) % 8192];
  out[thread_index()] = sum;
}

__global__ void floats(float* out, const float* in) {
  repeat<float>(out, in, 64, [](float own, float other) { return fmaf(own, 0.5F, other / 4); });
}

__global__ void multiplies(float* out, const float* in) {
  repeat<unsigned>(out, in, 64, [](unsigned own, unsigned other) { return own * other + other; });
}

__global__ void logic(float* out, const float* in) {
  repeat<unsigned>(out, in, 32, [](unsigned own, unsigned other) {
    return __funnelshift_l(own, other, 7) ^ own;
  });
}

__global__ void doubles(float* out, const float* in) {
  repeat<double>(out, in, 32, [](double own, double other) { return fma(own, -0.5, other); });
}

__global__ void sines(float* out, const float* in) {
  repeat<float>(out, in, 16, [](float own, float) { return __sinf(own); });
}

__global__ void matrices(float* out, const float* in) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> product;
  fill_fragment(left, __float2half(in[thread_index()]));
  fill_fragment(right, __float2half(0.125F));
  fill_fragment(product, 0);
  for (int round = 0; round < 32; ++round) mma_sync(product, left, right, product);
  float sum = 0;
  for (const float element : product.x) sum += element;
  out[thread_index()] = sum;
}
}

int main() {
  const std::vector<float> ones(kCount, 1);
  float* out = nullptr;
  float* in = nullptr;
  cudaMalloc(&out, kCount * sizeof(float));
  cudaMalloc(&in, kCount * sizeof(float));
  cudaMemcpy(in, ones.data(), kCount * sizeof(float), cudaMemcpyHostToDevice);
  for (const auto kernel :
       {stream, reread, conflicts, gather, floats, multiplies, logic, doubles, sines, matrices})
    kernel<<<kCount / kBlock, kBlock>>>(out, in);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
