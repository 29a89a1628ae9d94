// Two chemicals diffuse over a periodic plate, and one turns into the other, while a camera
// watches. It is an ordinary program:
//
//   nvcc -O2 -arch=sm_90 reactor.cu -o reactor && launchtune tune -- ./reactor

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

constexpr int kSide = 2048;
constexpr int kCells = kSide * kSide;
constexpr int kSteps = 60;
constexpr int kModes = 72;
constexpr int kSumBlock = 256;

__constant__ float reaction_rate;
__constant__ float exposure;

__global__ void diffuse(float* next, const float* now, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= side || y >= side) return;
  const int left = x > 0 ? x - 1 : side - 1;
  const int right = x < side - 1 ? x + 1 : 0;
  const int up = y > 0 ? y - 1 : side - 1;
  const int down = y < side - 1 ? y + 1 : 0;
  const float around =
      now[y * side + left] + now[y * side + right] + now[up * side + x] + now[down * side + x];
  next[y * side + x] = 0.5f * now[y * side + x] + 0.125f * around;
}

// The rate comes from coupled modes, which all stay in registers.
__global__ void react(float* fuel, float* ash, int cells, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= cells) return;
  const float own = fuel[i];
  float modes[kModes];
#pragma unroll
  for (int k = 0; k < kModes; ++k) modes[k] = own + 0.02f * k;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kModes; ++k)
      modes[k] = fmaf(modes[k], 0.5f, 0.25f * modes[(k + 7) % kModes]) + own;
  }
  float response = 0;
#pragma unroll
  for (int k = 0; k < kModes; ++k) response += modes[k];
  const float burnt = reaction_rate * response / kModes;
  fuel[i] = own - burnt;
  ash[i] += burnt;
}

// The lens blurs each point over 9 x 9 cells.
__global__ void photograph(float* __restrict__ picture, const float* __restrict__ ash, int width,
                           int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float light = 0;
#pragma unroll
  for (int dy = -4; dy <= 4; ++dy) {
    const float* row = ash + static_cast<size_t>(min(max(y + dy, 0), height - 1)) * width;
#pragma unroll
    for (int dx = -4; dx <= 4; ++dx)
      light = fmaf(row[min(max(x + dx, 0), width - 1)], 1.0f / (1 + dx * dx + dy * dy), light);
  }
  picture[static_cast<size_t>(y) * width + x] = exposure * light;
}

__global__ void sum_cells(double* sums, const float* fuel, const float* ash, int cells) {
  __shared__ double part[kSumBlock];
  const int i = blockIdx.x * kSumBlock + threadIdx.x;
  part[threadIdx.x] = i < cells ? double{fuel[i]} + ash[i] : 0;
  for (int half = kSumBlock / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = part[0];
}

void require(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(2);
}

template <class T>
T* to_device(const std::vector<T>& values) {
  T* data = nullptr;
  require(cudaMalloc(&data, values.size() * sizeof(T)));
  require(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return data;
}

int main() {
  std::vector<float> start(kCells);
  double mass = 0;
  for (int i = 0; i < kCells; ++i) mass += start[i] = 0.5f + (i * 2654435761U >> 20) / 4096.0f;
  float* fuel = to_device(start);
  float* ash = to_device(std::vector<float>(kCells));
  float* spare = to_device(std::vector<float>(kCells));
  float* picture = to_device(std::vector<float>(kCells));
  std::vector<double> sums(kCells / kSumBlock);
  double* device_sums = to_device(sums);
  const float rate = 0.002f;
  require(cudaMemcpyToSymbol(reaction_rate, &rate, sizeof rate));
  const float shutter = 0.125f;
  require(cudaMemcpyToSymbol(exposure, &shutter, sizeof shutter));

  const dim3 tile(8, 8);
  const dim3 tiles((kSide + tile.x - 1) / tile.x, (kSide + tile.y - 1) / tile.y);
  const int block = 256;
  for (int step = 0; step < kSteps; ++step) {
    for (float** field : {&fuel, &ash}) {
      diffuse<<<tiles, tile>>>(spare, *field, kSide);
      std::swap(*field, spare);
    }
    react<<<(kCells + block - 1) / block, block>>>(fuel, ash, kCells, 8);
    photograph<<<dim3(kSide / 16, kSide / 16), dim3(16, 16)>>>(picture, ash, kSide, kSide);
    sum_cells<<<kCells / kSumBlock, kSumBlock>>>(device_sums, fuel, ash, kCells);
  }
  require(cudaGetLastError());

  require(
      cudaMemcpy(sums.data(), device_sums, sums.size() * sizeof(double), cudaMemcpyDeviceToHost));
  double total = 0;
  for (const double sum : sums) total += sum;
  float corner = 0;
  require(cudaMemcpy(&corner, picture + kCells - 1, sizeof corner, cudaMemcpyDeviceToHost));
  const bool is_conserved = std::abs(total / mass - 1) < 1e-5 && corner > 0;
  std::printf("the last pixel is %.6f; mass is %s\n", corner, is_conserved ? "kept" : "LOST");
  return is_conserved ? 0 : 1;
}
