// Kernels that run only in CUDA graphs. A graph may be destroyed while its executable is in use.

#include "common.cuh"

constexpr int kCount = 1 << 18;

__global__ void first(float* x, int n) {
  if (thread_number() < n) x[thread_number()] += 1;
}
__global__ void middle(float* y, const float* x, int n) {
  if (thread_number() < n) y[thread_number()] = 3 * x[thread_number()];
}
__global__ void last(float* x, const float* y, int n) {
  if (thread_number() < n) x[thread_number()] += y[thread_number()] / 4;
}
__global__ void from_node(float* x, float step, int n) {
  if (thread_number() < n) x[thread_number()] += step;
}
__global__ void allocating(float* x) { x[thread_number()] += 7; }

cudaGraphExec_t instantiated(cudaGraph_t graph) {
  cudaGraphExec_t runnable = nullptr;
  must(cudaGraphInstantiate(&runnable, graph));
  return runnable;
}

template <class Work>
cudaGraph_t recorded(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  must(cudaStreamEndCapture(stream, &graph));
  return graph;
}

int main() {
  float* x = ramp(kCount);
  float* y = ramp(kCount);
  cudaStream_t stream = nullptr;
  must(cudaStreamCreate(&stream));

  int host_calls = 0;
  cudaGraph_t inner = recorded(stream, [&] {
    first<<<kCount / 64, 64, 0, stream>>>(x, kCount);
    must(cudaLaunchHostFunc(
        stream, [](void* calls) { ++*static_cast<int*>(calls); }, &host_calls));
    middle<<<kCount / 64, 64, 0, stream>>>(y, x, kCount);
    last<<<kCount / 64, 64, 0, stream>>>(x, y, kCount);
  });
  cudaGraphExec_t steps = instantiated(inner);
  for (int i = 0; i < 3; ++i) must(cudaGraphLaunch(steps, stream));

  // A graph of nodes, with the first as its child, and a parameter that changes between launches.
  cudaGraph_t outer = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphNode_t child = nullptr;
  float step = 1;
  int n = kCount;
  void* arguments[] = {&x, &step, &n};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(from_node), kCount / 128, 128, 0,
                                    arguments};
  must(cudaGraphCreate(&outer, 0));
  must(cudaGraphAddKernelNode(&node, outer, nullptr, 0, &kernel));
  must(cudaGraphAddChildGraphNode(&child, outer, &node, 1, inner));
  must(cudaGraphDestroy(inner));
  cudaGraphExec_t both = instantiated(outer);
  must(cudaGraphLaunch(both, stream));
  step = 2.5f;
  must(cudaGraphExecKernelNodeSetParams(both, node, &kernel));
  must(cudaGraphDestroy(outer));
  must(cudaGraphLaunch(both, stream));

  must(cudaGraphLaunch(instantiated(recorded(stream,
                                             [&] {
                                               void* scratch = nullptr;
                                               must(cudaMallocAsync(&scratch, 1024, stream));
                                               allocating<<<4, 256, 0, stream>>>(x);
                                               must(cudaFreeAsync(scratch, stream));
                                             })),
                       stream));
  show("x", x, kCount);
  std::printf("host calls %d\n", host_calls);
}
