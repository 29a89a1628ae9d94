// Kernels whose blocks work together, and one that takes any grid.

#include <cooperative_groups.h>

#include "common.cuh"

namespace cg = cooperative_groups;

constexpr int kCount = 1 << 20;

__global__ void two_passes(float* out, float* between, const float* in, int n) {
  const int step = gridDim.x * blockDim.x;
  for (int i = thread_number(); i < n; i += step) between[i] = 2 * in[i];
  cg::this_grid().sync();
  for (int i = thread_number(); i < n; i += step) out[i] = between[n - 1 - i] + in[i];
}

/// Each block passes its values through the shared memory of the next in its cluster.
__global__ void through_neighbour(float* out, const float* in, int n) {
  extern __shared__ float staged[];
#if __CUDA_ARCH__ >= 900
  const cg::cluster_group cluster = cg::this_cluster();
  float* theirs =
      cluster.map_shared_rank(staged, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
  theirs[threadIdx.x] = thread_number() < n ? in[thread_number()] : 0;
  cluster.sync();
  if (thread_number() < n) out[thread_number()] = theirs[threadIdx.x] + 1;
  cluster.sync();
#endif
}

__global__ void strided(float* out, const float* in, int n) {
  for (int i = thread_number(); i < n; i += gridDim.x * blockDim.x) out[i] = sqrtf(in[i]);
}

int main() {
  int n = kCount;
  float* in = ramp(n);
  float* between = ramp(n);
  float* out = ramp(n);
  void* arguments[] = {&out, &between, &in, &n};
  must(cudaLaunchCooperativeKernel(two_passes, 16, 128, arguments));
  show("two passes", out, n);

  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{kCount / 128, 128, 128 * sizeof(float), nullptr, &cluster, 1};
  cudaLaunchKernelEx(&config, through_neighbour, out, in, n);  // an older GPU has no clusters
  show("through neighbour", out, n);

  strided<<<16, 128>>>(out, in, n);
  show("strided", out, n);
}
