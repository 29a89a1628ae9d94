// Two child processes share the GPU, as two MPI ranks on one node would. Each has its own amount of
// work, in blocks that are far too small, and checks its result. The parent uses no CUDA.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kBlock = 32;
constexpr int kRepeats = 40;

__global__ void accumulate(int* sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] += i % 7 + 1;
}

int run_rank(int rank) {
  const int count = (3 + rank) << 20;
  int* sum = nullptr;
  cudaMalloc(&sum, count * sizeof(int));
  cudaMemset(sum, 0, count * sizeof(int));
  for (int repeat = 0; repeat < kRepeats; ++repeat)
    accumulate<<<count / kBlock, kBlock>>>(sum, count);

  std::vector<int> found(count);
  cudaMemcpy(found.data(), sum, count * sizeof(int), cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < count; ++i) wrong += found[i] != kRepeats * (i % 7 + 1) ? 1 : 0;
  return wrong == 0 && cudaGetLastError() == cudaSuccess ? 0 : 1;
}

int main() {
  for (int rank = 0; rank < 2; ++rank) {
    if (fork() == 0) std::exit(run_rank(rank));
  }
  int failures = 0;
  for (int status = 0; wait(&status) > 0;) failures += status != 0 ? 1 : 0;
  std::puts(failures == 0 ? "PASS" : "FAIL");
}
