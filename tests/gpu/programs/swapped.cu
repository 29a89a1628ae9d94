// Kernels in blocks that are far too small, each launched in another way. It checks every result.
#include <cstdio>
#include <vector>

constexpr int kCount = 1 << 22;
constexpr int kBlock = 32;
constexpr int kRepeats = 20;

__global__ void in_graph(int* sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] += i % 7 + 1;
}

__global__ void by_config(int* sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] += i % 7 + 1;
}

__global__ void told_its_block(int* sum, int n, int block) {
  const int i = blockIdx.x * block + threadIdx.x;
  if (i < n) sum[i] += i % 7 + 1;
}

// Only one launch assumes the block, and it is not among those that are captured.
__global__ void treacherous(int* sum, int n, int assumes) {
  const int i = blockIdx.x * (assumes != 0 ? kBlock : blockDim.x) + threadIdx.x;
  if (i < n) sum[i] += i % 7 + 1;
}

int main() {
  int* sum = nullptr;
  cudaMalloc(&sum, kCount * sizeof(int));
  cudaMemset(sum, 0, kCount * sizeof(int));
  cudaDeviceSynchronize();
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  const int grid = kCount / kBlock;

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t steps = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  in_graph<<<grid, kBlock, 0, stream>>>(sum, kCount);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&steps, graph);

  const cudaLaunchConfig_t config{grid, kBlock, 0, stream};
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    cudaGraphLaunch(steps, stream);
    cudaLaunchKernelEx(&config, by_config, sum, kCount);
    told_its_block<<<grid, kBlock, 0, stream>>>(sum, kCount, kBlock);
    treacherous<<<grid, kBlock, 0, stream>>>(sum, kCount, repeat == 0 ? 1 : 0);
  }

  std::vector<int> found(kCount);
  cudaMemcpy(found.data(), sum, kCount * sizeof(int), cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += found[i] != 4 * kRepeats * (i % 7 + 1) ? 1 : 0;
  std::puts(wrong == 0 && cudaGetLastError() == cudaSuccess ? "PASS" : "FAIL");
}
