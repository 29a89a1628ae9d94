// Times both kernels as the program ships them, and prints microseconds for each launch.

#include <algorithm>
#include <cstdio>

#include "cloud.h"

/// The median of several batches. In a batch the launches follow each other, so their latency is
/// hidden.
template <class Launch>
float time_us(Launch launch) {
  constexpr int kBatch = 10;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&stop));
  std::vector<float> milliseconds(15);
  for (float& batch : milliseconds) {
    launch();
    require(cudaEventRecord(start));
    for (int i = 0; i < kBatch; ++i) launch();
    require(cudaGetLastError());
    require(cudaEventRecord(stop));
    require(cudaEventSynchronize(stop));
    require(cudaEventElapsedTime(&batch, start, stop));
  }
  require(cudaEventDestroy(start));
  require(cudaEventDestroy(stop));
  std::sort(milliseconds.begin(), milliseconds.end());
  return 1000 * milliseconds[milliseconds.size() / 2] / kBatch;
}

int main() try {
  constexpr int kParticles = 1 << 25;
  const Cloud cloud(kParticles);
  const DeviceArray moved{std::vector<float>(kParticles)};
  const DeviceArray total{std::vector<double>(1)};
  std::printf("energy %.1f\n", time_us([&] { add_energy(cloud.particles(), total.data()); }));
  std::printf("relax %.1f\n",
              time_us([&] { relax_particles(cloud.particles(), moved.data(), 8); }));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
