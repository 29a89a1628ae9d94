// Correct kernels that each need one feature of the config.

#include <assert.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The assert fails in any launch, timed or profiled, whose accumulator was not restored.
__global__ void accumulate(float* total, const float* in, int n) {
  const int i = thread_index();
  if (i >= n) return;
#ifndef NOT_RESTORED
  assert(total[i] < 1);
#endif
  total[i] += in[i] + 1;
}

__global__ void __launch_bounds__(256, 1) bounded(float* out, const float* in, int n) {
  const int i = thread_index();
  if (i < n) out[i] = in[i];
}

__global__ void reverse_through_shared(float* out, const float* in, int n) {
  extern __shared__ float tile[];
  const int i = thread_index();
  const int place = (blockDim.x - threadIdx.x) * 200 - 1;
  tile[place] = i < n ? in[i] : 0;
  __syncthreads();
  if (i < n) out[i] = static_cast<volatile float*>(tile)[place];
}

// One partial sum for each block. At 96 threads the tree drops a third of the values.
__global__ void block_sums(float* sums, const float* in, int n) {
  __shared__ float partial[1024];
  partial[threadIdx.x] = thread_index() < n ? in[thread_index()] : 0;
  for (unsigned half_width = blockDim.x / 2; half_width > 0; half_width /= 2) {
    __syncthreads();
    if (threadIdx.x < half_width) partial[threadIdx.x] += partial[threadIdx.x + half_width];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

struct Box {
  char flag;
  int3 size;
  const half* narrow;
  double scale;
};

__global__ void mixed(float4* out, Box box, const __nv_bfloat16* brain, const unsigned char* bytes,
                      half bias) {
  const int x = thread_index();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= box.size.x || y >= box.size.y || z >= box.size.z) return;
  const int i = (z * box.size.y + y) * box.size.x + x;
  out[i] = make_float4(box.narrow[i] + bias, brain[i], bytes[i], box.scale * box.flag);
}

// Each step waits for the last, so the time is the latency of whatever holds the data.
__global__ void chase(int* out, const int* next, int steps) {
  if (thread_index() != 0) return;
  int at = 0;
  for (int step = 0; step < steps; ++step) at = __ldcg(next + at);
  *out = at;
}

// Faults unless every launch, timed or not, finds its buffers as they started. `stored` holds the
// address of `in`, or 0.
__global__ void insist(int* counts, const int* in, const unsigned long long* stored, int n) {
  const int i = thread_index();
  if (i >= n) return;
  const int* source = *stored != 0 ? reinterpret_cast<const int*>(*stored) : in;
  if (source[i] != i || counts[i]++ != 7) __trap();
}
