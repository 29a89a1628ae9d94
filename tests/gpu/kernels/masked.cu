// Kernels with saturating, narrow or structured values, which are right at some blocks and wrong at
// others.

#include <cuda_fp16.h>

#include <cfloat>

constexpr unsigned kAllLanes = 0xffffffff;

/// Halving needs a power of two.
template <class T, class Combine>
__device__ T by_halving(T value, Combine combine) {
  __shared__ T values[1024];
  values[threadIdx.x] = value;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half)
      values[threadIdx.x] = combine(values[threadIdx.x], values[threadIdx.x + half]);
    __syncthreads();
  }
  return values[0];
}

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Whether two arrays differ anywhere.
__global__ void any_differ(int* differ, const float* a, const float* b, int n) {
  const int i = thread_number();
  const int found = by_halving<int>(i < n && a[i] != b[i], [](int x, int y) { return x | y; });
  if (threadIdx.x == 0 && found) *differ = 1;
}

/// The bits that any value has set.
__global__ void used_bits(unsigned* bits, const unsigned* in, int n) {
  const int i = thread_number();
  const unsigned own = by_halving(i < n ? in[i] : 0, [](unsigned x, unsigned y) { return x | y; });
  if (threadIdx.x == 0) atomicOr(bits, own);
}

/// The first place where the values fall.
__global__ void first_descent(int* place, const int* in, int n) {
  const int i = thread_number();
  const int own =
      by_halving(i + 1 < n && in[i] > in[i + 1] ? i : n, [](int x, int y) { return min(x, y); });
  if (threadIdx.x == 0 && own < n) atomicMin(place, own);
}

/// A block's sum has 16 bits, so it needs at most 257 threads.
__global__ void brightness(unsigned long long* total, const unsigned char* pixels, int n) {
  const int i = thread_number();
  const auto sum =
      by_halving<unsigned short>(i < n ? pixels[i] : 0, [](int x, int y) { return x + y; });
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

/// The largest magnitude, as the bits of a float.
__global__ void half_peak(int* peak, const __half2* in, int n) {
  const int i = thread_number();
  const float2 pair = i < n ? __half22float2(in[i]) : float2{0, 0};
  const float own =
      by_halving(fmaxf(fabsf(pair.x), fabsf(pair.y)), [](float x, float y) { return fmaxf(x, y); });
  if (threadIdx.x == 0) atomicMax(peak, __float_as_int(own));
}

/// It takes whole tiles only, so the block must divide n. Bodies without mass hide that.
__global__ void attraction(float* force, const float4* bodies, int n) {
  __shared__ float4 tile[1024];
  const float4 own = bodies[min(thread_number(), n - 1)];
  float sum = 0;
  for (int first = 0; first + blockDim.x <= n; first += blockDim.x) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < blockDim.x; ++k) {
      const float apart = tile[k].x - own.x;
      sum += tile[k].w / (1 + apart * apart);
    }
    __syncthreads();
  }
  if (thread_number() < n) force[thread_number()] = sum;
}

/// Its tile is read back with the block's sides swapped, so it needs a square block.
__global__ void transpose(float* out, const float* in, int n) {
  __shared__ float tile[32 * 32];
  const int x = blockIdx.x * blockDim.x, y = blockIdx.y * blockDim.y;
  const int own = threadIdx.y * blockDim.x + threadIdx.x;
  tile[own] = in[(y + threadIdx.y) * n + x + threadIdx.x];
  __syncthreads();
  const int row = own / blockDim.y, column = own % blockDim.y;
  out[(x + row) * n + y + column] = tile[column * blockDim.y + row];
}

/// The first threads load the 48 weights, and the others count as 0.
__global__ void short_filter(float* out, const float* in, const float* weights, int n) {
  __shared__ float own[48];
  for (int k = threadIdx.x; k < 48; k += blockDim.x) own[k] = k < blockDim.x ? weights[k] : 0;
  __syncthreads();
  const int i = thread_number();
  float sum = 0;
  for (int k = 0; k < 48 && i + k < n; ++k) sum += own[k] * in[i + k];
  if (i < n) out[i] = sum;
}

/// Each block takes an equal share, rounded down, so the last few terms can be lost.
__global__ void shared_out_sum(float* total, const float* in, int n) {
  const int share = n / (gridDim.x * blockDim.x) * blockDim.x;
  float sum = 0;
  for (int i = threadIdx.x; i < share; i += blockDim.x) sum += in[blockIdx.x * share + i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(kAllLanes, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

/// How many values equal a key that the data lacks.
__global__ void count_key(int* count, const int* in, int key, int n) {
  const int i = thread_number();
  const int own = by_halving<int>(i < n && in[i] == key, [](int x, int y) { return x + y; });
  if (threadIdx.x == 0 && own > 0) atomicAdd(count, own);
}

/// The smallest of values that a list of places selects.
__global__ void gathered_minimum(int* least, const int* values, const int* places, int n) {
  const int i = thread_number();
  const int own =
      by_halving(i < n ? values[places[i]] : 1 << 30, [](int x, int y) { return min(x, y); });
  if (threadIdx.x == 0) atomicMin(least, own);
}

/// A checksum of mostly empty pages.
__global__ void checksum(unsigned long long* sum, const unsigned long long* words, int n) {
  const int i = thread_number();
  const auto own =
      by_halving(i < n ? words[i] * (2 * i + 1) : 0, [](auto x, auto y) { return x ^ y; });
  if (threadIdx.x == 0) atomicXor(sum, own);
}

/// Its large output is right at every block. Its flag is not, but ordinary data always sets that.
__global__ void smooth(float* out, int* changed, const float* in, int n) {
  const int i = thread_number();
  const float value = i < n ? (in[max(i - 1, 0)] + in[min(i + 1, n - 1)]) / 2 : 0;
  if (i < n) out[i] = value;
  const int any =
      by_halving<int>(i < n && fabsf(value - in[i]) > 0.3F, [](int x, int y) { return x | y; });
  if (threadIdx.x == 0 && any) *changed = 1;
}

/// Its grid is rounded down, and the few pixels that are lost vanish in the sum's tolerance.
__global__ void pixel_sums(float* partial, const unsigned char* pixels) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, pixels[thread_number()]);
  __syncthreads();
  if (threadIdx.x == 0) partial[blockIdx.x] = sum;
}
