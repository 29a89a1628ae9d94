#pragma once

#include <cuda_runtime.h>

#include <random>
#include <stdexcept>
#include <vector>

#include "physics.h"

inline void require(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) {
    require(cudaMalloc(&data_, values.size() * sizeof(T)));
    require(cudaMemcpy(data_, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* data() const { return data_; }

 private:
  T* data_ = nullptr;
};

/// Stands for a real project's loader.
class Cloud {
 public:
  explicit Cloud(int n) : position_(draw(n, 1)), mass_(draw(n, 2)), n_(n) {}

  Particles particles() const { return {position_.data(), mass_.data(), n_}; }

 private:
  static std::vector<float> draw(int n, unsigned seed) {
    std::minstd_rand random(seed);
    std::vector<float> values(n);
    for (float& value : values) value = std::uniform_real_distribution<float>()(random);
    return values;
  }

  DeviceArray<float> position_;
  DeviceArray<float> mass_;
  int n_;
};
