#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void must(cudaError_t code) {
  if (code == cudaSuccess) return;
  std::printf("CUDA error: %s\n", cudaGetErrorString(code));
  std::exit(70);
}

template <class T>
T* on_gpu(const std::vector<T>& values) {
  T* copy = nullptr;
  must(cudaMalloc(&copy, values.size() * sizeof(T)));
  must(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

inline float* ramp(int count, float step = 0.25f) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = step * (1 + i % 97);
  return on_gpu(values);
}

template <class T>
void show(const char* name, const T* data, int count) {
  must(cudaDeviceSynchronize());
  std::vector<T> values(count);
  must(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
  double sum = 0;
  for (const T value : values) sum += value;
  std::printf("%s %.17g\n", name, sum);
}

inline __device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
