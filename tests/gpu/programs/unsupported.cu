// Launches that cannot be captured, beside one that can.

#include "common.cuh"

constexpr int kCount = 1024;

__global__ void in_graph(float* x) { x[thread_number()] += 1; }
__global__ void cooperative(float* x) { x[thread_number()] += 2; }
__global__ void clustered(float* x) { x[thread_number()] += 3; }
__global__ void on_host(float* x) { x[thread_number()] = 4; }
__global__ void textured(float* x, cudaTextureObject_t texture) {
  x[thread_number()] += tex1Dfetch<float>(texture, 1);
}
__global__ void timed(long long* x) { x[thread_number()] = clock64(); }
__global__ void idle(const float*) {}
__global__ void ordinary(float* x) { x[thread_number()] += 5; }

void launch_with(cudaLaunchAttribute attribute, void (*kernel)(float*), float* x) {
  const cudaLaunchConfig_t config{dim3(4), dim3(256), 0, nullptr, &attribute, 1};
  cudaLaunchKernelEx(&config, kernel, x);  // an older GPU has no clusters
}

int main() {
  float* x = ramp(kCount);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  must(cudaStreamCreate(&stream));
  must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  in_graph<<<4, 256, 0, stream>>>(x);
  must(cudaStreamEndCapture(stream, &graph));
  must(cudaGraphInstantiate(&runnable, graph));
  must(cudaGraphLaunch(runnable, stream));

  void* arguments[] = {&x};
  must(cudaLaunchCooperativeKernel(cooperative, 4, 256, arguments));
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  launch_with(cluster, clustered, x);

  float* pinned = nullptr;
  must(cudaMallocHost(&pinned, kCount * sizeof(float)));
  on_host<<<4, 256>>>(pinned);

  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {ramp(kCount), cudaCreateChannelDesc<float>(), kCount * sizeof(float)};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  must(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  textured<<<4, 256>>>(x, texture);

  timed<<<4, 256>>>(on_gpu(std::vector<long long>(kCount)));
  idle<<<4, 256>>>(x);
  ordinary<<<4, 256>>>(x);
  show("x", x, kCount);
}
