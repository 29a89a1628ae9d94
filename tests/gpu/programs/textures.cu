// Kernels that read textures of each layout, and one that writes a surface.

#include "common.cuh"

constexpr int kSide = 512;
constexpr int kCount = kSide * kSide;

__constant__ cudaTextureObject_t stored;

__global__ void fetch(float* out, cudaTextureObject_t texture, int n) {
  if (thread_number() < n) out[thread_number()] = 2 * tex1Dfetch<float>(texture, thread_number());
}

__global__ void resample(float* out, cudaTextureObject_t pitched, int side) {
  const int x = thread_number();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= side || y >= side) return;
  out[y * side + x] =
      tex2D<float>(stored, 1.3f * x / side, 0.7f * y / side) + tex2D<float>(pitched, x - 2, y);
}

__global__ void brighten(cudaSurfaceObject_t surface, int side) {
  const int x = thread_number();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < side && y < side)
    surf2Dwrite(1 + 2 * surf2Dread<float>(surface, 4 * x, y), surface, 4 * x, y);
}

cudaTextureObject_t texture_of(const cudaResourceDesc& resource,
                               const cudaTextureDesc& sampling = {}) {
  cudaTextureObject_t texture = 0;
  must(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

int main() {
  const cudaChannelFormatDesc texel = cudaCreateChannelDesc<float>();
  constexpr size_t kPitch = kSide * sizeof(float);
  float* out = ramp(kCount);

  cudaResourceDesc linear{cudaResourceTypeLinear};
  linear.res.linear = {ramp(kCount), texel, kCount * sizeof(float)};
  const cudaTextureObject_t gone = texture_of(linear);
  fetch<<<kCount / 64, 64>>>(out, texture_of(linear), kCount);
  show("fetched", out, kCount);

  cudaResourceDesc pitched{cudaResourceTypePitch2D};
  pitched.res.pitch2D = {ramp(kCount, 0.5f), texel, kSide, kSide, kPitch};
  cudaResourceDesc array{cudaResourceTypeArray};
  must(cudaMallocArray(&array.res.array.array, &texel, kSide, kSide, cudaArraySurfaceLoadStore));
  must(cudaMemcpy2DToArray(array.res.array.array, 0, 0, out, kPitch, kPitch, kSide,
                           cudaMemcpyDeviceToDevice));
  cudaTextureDesc smooth{{cudaAddressModeMirror, cudaAddressModeWrap}, cudaFilterModeLinear};
  smooth.normalizedCoords = 1;
  const cudaTextureObject_t sampled = texture_of(array, smooth);
  const cudaTextureObject_t bordered =
      texture_of(pitched, {{cudaAddressModeBorder, cudaAddressModeClamp}});
  cudaSurfaceObject_t surface = 0;
  must(cudaCreateSurfaceObject(&surface, &array));
  must(cudaDestroyTextureObject(gone));
  must(cudaMemcpyToSymbol(stored, &sampled, sizeof sampled));

  const dim3 block(16, 16);
  const dim3 grid(kSide / 16, kSide / 16);
  brighten<<<grid, block>>>(surface, kSide);
  resample<<<grid, block>>>(out, bordered, kSide);
  show("resampled", out, kCount);
}
