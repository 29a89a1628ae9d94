// Launches that cannot be captured, beside one that can.

#include "common.cuh"

constexpr int kCount = 1024;

__global__ void on_host(float* x) { x[thread_number()] = 4; }
__global__ void mipmapped(float* x, cudaTextureObject_t texture) {
  x[thread_number()] += tex1DLod<float>(texture, 0.5f, 1);
}
__global__ void timed(long long* x) { x[thread_number()] = clock64(); }
__global__ void idle(const float*) {}
__global__ void ordinary(float* x) { x[thread_number()] += 5; }

int main() {
  float* x = ramp(kCount);
  float* pinned = nullptr;
  must(cudaMallocHost(&pinned, kCount * sizeof(float)));
  on_host<<<4, 256>>>(pinned);

  const cudaChannelFormatDesc texel = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  must(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &texel, {kCount, 0, 0}, 2));
  cudaTextureDesc sampling{};
  sampling.normalizedCoords = 1;
  cudaTextureObject_t texture = 0;
  must(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  mipmapped<<<4, 256>>>(ramp(kCount), texture);

  timed<<<4, 256>>>(on_gpu(std::vector<long long>(kCount)));
  idle<<<4, 256>>>(x);
  ordinary<<<4, 256>>>(x);
  show("x", x, kCount);
}
