// Kernels that go wrong, each in one way and only at some block sizes. Most take (float* out,
// float* in, int n).

#include <assert.h>

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The tile is indexed as if no block had more than 128 threads.
__global__ void wrong_above_128(float* out, const float* in, int n) {
  const int i = thread_index();
  if (i < n) out[i] = in[blockIdx.x * blockDim.x + threadIdx.x % 128];
}

__global__ void half_at_64(float* out, const float* in, int n) {
  const int i = thread_index();
  if (i < (blockDim.x == 64 ? n / 2 : n)) out[i] = in[i];
}

// With no bounds check, it is right only where the block divides n.
__global__ void unguarded(float* out, const float* in, int) {
  out[thread_index()] = in[thread_index()];
}

__global__ void misdeeds(float* out, float* in, int n) {
  const int i = thread_index();
  if (i < n) out[i] = 1;
  if (i != 7) return;
  if (blockDim.x == 32) out[-1] = 1;
  if (blockDim.x == 64) in[i] = -1;
  if (blockDim.x == 96) out[i] = nanf("");
}

__global__ void faults(float* out, const float* in, int n) {
  const int i = thread_index();
  assert(blockDim.x != 128 || i != 0);
  if (i < n) out[blockDim.x == 64 ? i + (1LL << 40) : i] = in[i];
}

// A check starts with `last` at 0, so this faults only once rows take turns.
__global__ void faults_after_another(float* out, const float* in, unsigned* last, int n) {
  const int i = thread_index();
  if (i < n) out[i] = in[i];
  if (i != 0) return;
  if (blockDim.x % 96 == 0 && *last != 0 && *last != blockDim.x) __trap();
  *last = blockDim.x;
}

// It ends by itself after about four seconds.
__global__ void slow_at_64(float* out, const float* in, int n) {
  const int i = thread_index();
  for (const long long start = clock64();
       blockDim.x == 64 && i == 0 && clock64() - start < 7'000'000'000;)
    __nanosleep(1000);
  if (i < n) out[i] = in[i];
}

__global__ void nothing(float*, const float*, int) {}

__global__ void only_nan(float* out, const float* in, int n) {
  if (thread_index() < n) out[thread_index()] = sqrtf(-1 - in[thread_index()]);
}

__global__ void unrepeatable(float* out, const float*, int n) {
  if (thread_index() < n) out[thread_index()] = clock() % 1000;
}

// It leaves a halo unwritten, except at 64 threads.
__global__ void interior(float* out, const float* in, int n) {
  const int i = thread_index();
  if (i < n && (i > 0 || blockDim.x == 64)) out[i] = in[i];
}

__global__ void copy_serially(float* out, const float* in, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = in[i];
}
