// One launch over 1 GiB of buffers, for capture_cost.py. With an argument, it updates all of it in
// place.

constexpr int kCount = 1 << 26;

__global__ void prepare(float* values) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = 1 + (i * 2654435761U >> 8) * 1e-7f;
}

__global__ void combine(float* out, const float* a, const float* b, const float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] * b[i] + c[i];
}

__global__ void update(float* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] = 2 * values[i] + 1;
}

int main(int argc, char**) {
  float* all = nullptr;
  if (cudaMalloc(&all, sizeof(float) * 4 * kCount) != cudaSuccess) return 1;
  prepare<<<4 * kCount / 256, 256>>>(all);
  if (argc > 1) {
    update<<<4 * kCount / 256, 256>>>(all, 4 * kCount);
  } else {
    combine<<<kCount / 256, 256>>>(all, all + kCount, all + 2 * kCount, all + 3 * kCount, kCount);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
