// Kernels with one known ailment each. All take the arguments of scale_config.

__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void conflicted(float* out, const float* in, int n) {
  __shared__ float table[32 * 32];
  for (int k = threadIdx.x; k < 32 * 32; k += blockDim.x) table[k] = in[k];
  __syncthreads();
  const int i = global_index();
  float sum = 0;
  for (int k = 0; k < 256; ++k) sum += static_cast<volatile float*>(table)[32 * (i % 32) + k % 32];
  if (i < n) out[i] = sum;
}

__global__ void divergent(float* out, const float* in, int n) {
  const int i = global_index();
  if (i >= n) return;
  float x = in[i];
  for (int k = 0; k < (i % 32 == 0 ? 2000 : 1); ++k) x = fmaf(x, 0.5f, 1);
  out[i] = x;
}

/// Wide, coalesced loads touch as many sectors as narrow, scattered ones.
__global__ void wide(float* out, const float* in, int n) {
  const int i = global_index();
  if (i < n / 4) reinterpret_cast<float4*>(out)[i] = reinterpret_cast<const float4*>(in)[i];
}

__global__ void idle(float* out, const float*, int) {
  if (global_index() == 0) out[0] = 1;
}

/// `in` must be zeros at the start of every launch.
__global__ void once(float* out, float* in, int n) {
  const int i = global_index();
  if (i >= n) return;
  if (in[i] != 0) __trap();
  in[i] = 1;
  out[i] = 2;
}

__device__ unsigned arrived;

/// Every block waits for all the others, but for no more than about four seconds.
__global__ void rendezvous(float* out, const float* in, int n) {
  if (threadIdx.x == 0) {
    atomicAdd(&arrived, 1);
    const long long start = clock64();
    while (atomicAdd(&arrived, 0) < gridDim.x && clock64() - start < 6'000'000'000) {
    }
  }
  __syncthreads();
  if (global_index() < n) out[global_index()] = in[global_index()];
}
