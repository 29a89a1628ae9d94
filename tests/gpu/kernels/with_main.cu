#include <cstdio>
#include <vector>

namespace app {
template <class T, int kThreads>
__global__ void scale(T* out, const T* in, int n) {
  __shared__ T tile[kThreads];
  const int i = blockIdx.x * kThreads + threadIdx.x;
  tile[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  if (i < n) out[i] = 2 * tile[threadIdx.x];
}
}  // namespace app

int main() {
  const std::vector<double> values(8);
  app::scale<double, 32><<<1, 32>>>(nullptr, nullptr, 0);
  std::printf("%zu\n", values.size());
}
