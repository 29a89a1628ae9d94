// Kernels with arguments that only code can build, and their registrations. The file is both the
// config's source and, with REGISTER defined, the library.

#include <cuda_fp16.h>

struct Row {
  const float* values;
  int length;
};

__constant__ float gain;
__constant__ int offsets[2];

/// Through a table of pointers and a texture, with a constant that each variant needs. It is wrong
/// at block 96.
__global__ void gather(float* out, const Row* rows, cudaTextureObject_t weights, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  out[i] += gain * rows[i % 2].values[i / 2] * tex1Dfetch<float>(weights, i) + offsets[1] -
            (blockDim.x == 96);
  out[i] += offsets[0] - static_cast<int>(blockDim.x);
}

/// One partial sum for each block. At block 96 it also writes to its input.
__global__ void partial_sums(unsigned* sums, __half2* in, int n) {
  __shared__ unsigned sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&sum, __half2uint_rn(in[i].x));
  if (i == 0 && blockDim.x == 96) in[0].y = __float2half(7);
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
  if (blockDim.x == 160) __trap();
}

#ifdef REGISTER

#include <launchtune/register.h>

#include <fstream>
#include <vector>

template <class T>
T* upload(const std::vector<T>& values) {
  T* address = nullptr;
  cudaMalloc(&address, values.size() * sizeof(T));
  cudaMemcpy(address, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return address;
}

void tune_gather(launchtune::State& state) {
  const int n = state.problem<int>("n");
  const std::string how = state.option("how");
  float* values = upload(std::vector<float>(n, 3));
  float* weights = upload(std::vector<float>(n, 5));
  float* out = nullptr;
  cudaMallocAsync(&out, n * sizeof(float), nullptr);
  cudaMemcpy(out, values, n * sizeof(float), cudaMemcpyDeviceToDevice);
  const Row* rows = upload(std::vector<Row>{{values, n / 2}, {values + n / 2, n / 2}});
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {weights, cudaCreateChannelDesc<float>(), n * sizeof(float)};
  const cudaTextureDesc reading{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &reading, nullptr);

  std::vector<float> host(n);
  if (how != "undeclared") state.in_out("out", how == "host" ? host.data() : out, n);
  if (how != "nested") state.input("values", values, how == "too_long" ? 4 * n : n);
  state.input("weights", how == "overlap" ? values + 1 : weights, how == "overlap" ? 1 : n);
  state.input("rows", rows, 2);
  state.symbol("gain", 2.0f);
  if (how == "fault") gather<<<1, 32>>>(nullptr, nullptr, 0, 32);
  if (how == "check") {
    state.check([&] {
      cudaMemcpy(host.data(), out, n * sizeof(float), cudaMemcpyDeviceToHost);
      return host == std::vector<float>(n, 3 + 2 * 3 * 5 + 10);
    });
  }
  for (auto& launch : state) {
    const int own[2] = {static_cast<int>(launch.block().x), 10};
    if (how == "writes") cudaMemset(weights, 0, 4);
    launch.symbol("offsets", own).arguments(out, rows, texture, n);
  }
}
LAUNCHTUNE_REGISTER(tune_gather);

void tune_sums(launchtune::State& state) {
  const int n = state.problem<int>("n");
  if (state.option("how") == "noted") std::ofstream("set_ups", std::ios::app) << n << "\n";
  __half2* in = upload(std::vector<__half2>(n, __floats2half2_rn(2, 1)));
  unsigned* sums = upload(std::vector<unsigned>(n / 32));
  state.input("in", in, n);
  state.output("sums", sums, n / 32).check_sum();
  for (auto& launch : state)
    launch.threads(n).count("sums", launch.grid().x).arguments(sums, in, n);
}
LAUNCHTUNE_REGISTER(tune_sums);

#endif
