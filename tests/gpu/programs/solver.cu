// A program that knows nothing of launchtune. It prints a sum of each result, and exits with its
// argument.

#include <cuda.h>

#include <thread>

#include "common.cuh"

constexpr int kCount = 300'000;
constexpr int kGrid = (kCount + 255) / 256;

__global__ void triad(float* out, const float* x, const float* y, float a, int n) {
  const int i = thread_number();
  if (i < n) out[i] = a * x[i] + y[i];
}

struct Fields {
  const float* density;
  float* flux;
};

struct Mesh {
  char kind;
  const int* neighbours;
  Fields fields;
  int cells;
};

__global__ void flux(Mesh mesh) {
  const int i = thread_number();
  if (i < mesh.cells)
    mesh.fields.flux[i] =
        mesh.kind * (mesh.fields.density[mesh.neighbours[i]] - mesh.fields.density[i]);
}

__global__ void batched(float* const* rows, int length) {
  const int i = thread_number();
  if (i < length) rows[blockIdx.y][i] += blockIdx.y + 1;
}

__constant__ float taps[3];
__constant__ const float* signal;
__device__ unsigned filtered;

__global__ void filter(float* out, int n) {
  const int i = thread_number();
  if (i < 1 || i >= n - 1) return;
  out[i] = taps[0] * signal[i - 1] + taps[1] * signal[i] + taps[2] * signal[i + 1];
  if (i % 1000 == 0) atomicAdd(&filtered, 1);
}

__global__ void spmv(double* y, const int* starts, const int* columns, const double* values,
                     const double* x, int rows) {
  const int row = thread_number();
  if (row >= rows) return;
  double sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

__global__ void relax(float* x, int step, int n) {
  const int i = thread_number();
  if (i < n) x[i] = 0.9f * x[i] + step;
}

/// With larger blocks it skips work, and so is faster.
__global__ void assumes(float* out, const float* in, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}

/// The same, in place, on data that is zero wherever it would skip.
__global__ void hot_spot(float* x, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (threadIdx.x < 256 && i < n) x[i] *= 2;
}

/// Its results are far below the default absolute tolerance.
__global__ void faint(float* x, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (threadIdx.x < 256 && i < n) x[i] *= 2;
}

extern "C" __global__ void total(float* sum, const float* in, int n) {
  extern __shared__ float parts[];
  parts[threadIdx.x] = thread_number() < n ? in[thread_number()] : 0;
  __syncthreads();
  if (threadIdx.x > 0) return;
  float own = 0;
  for (unsigned k = 0; k < blockDim.x; ++k) own += parts[k];
  atomicAdd(sum, own);
}

__global__ void transpose(float* out, const float* in, int side) {
  const int x = thread_number();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < side && y < side) out[x * side + y] = in[y * side + x];
}

void square_in_library(float* out, const float* in, int n);

void run_spmv() {
  std::vector<int> starts{0};
  std::vector<int> columns;
  for (int row = 0; row < kCount; ++row) {
    for (int k = 0; k < row % 7; ++k) columns.push_back((row * 31LL + k * 104'729) % kCount);
    starts.push_back(columns.size());
  }
  std::vector<double> x(kCount);
  for (int i = 0; i < kCount; ++i) x[i] = 1.0 / (1 + i % 11);
  double* y = on_gpu(std::vector<double>(kCount));
  spmv<<<kGrid, 256>>>(y, on_gpu(starts), on_gpu(columns),
                       on_gpu(std::vector<double>(columns.size(), 0.3)), on_gpu(x), kCount);
  show("spmv", y, kCount);
}

void run_pointers(const float* in, float* out) {
  std::vector<int> neighbours(kCount);
  for (int i = 0; i < kCount; ++i) neighbours[i] = i * 7 % kCount;
  flux<<<kGrid, 256>>>({3, on_gpu(neighbours), {in, out}, kCount});
  show("flux", out, kCount);

  std::vector<float*> rows(700);
  for (float*& row : rows) row = ramp(1000);
  batched<<<dim3(4, rows.size()), 256>>>(on_gpu(rows), 1000);
  show("batched", rows.back(), 1000);

  const float weights[] = {1, -2.5f, 3};
  must(cudaMemcpyToSymbol(taps, weights, sizeof weights));
  must(cudaMemcpyToSymbol(signal, &in, sizeof in));
  filter<<<kGrid, 256>>>(out, kCount);
  show("filter", out, kCount);
}

void run_traps(const float* in, float* out) {
  for (int i = 0; i < 3; ++i) assumes<<<kGrid, 256>>>(out, in, kCount);
  show("assumes", out, kCount);
  std::vector<float> field(kCount);
  field[5] = 1;
  float* x = on_gpu(field);
  hot_spot<<<kGrid, 256>>>(x, kCount);
  show("hot_spot", x, kCount);
  x = ramp(kCount, 1e-12f);
  faint<<<kGrid, 256>>>(x, kCount);
  show("faint", x, kCount);
}

void run_other_calls(const float* in, float* out) {
  cudaLaunchConfig_t config{dim3(32, 32), dim3(16, 16)};
  must(cudaLaunchKernelEx(&config, transpose, out, in, 500));
  show("transpose", out, kCount);

  struct {
    float* sum;
    const float* in;
    int n;
  } packed{nullptr, ramp(kCount, 0.37f), kCount};
  must(cudaMallocAsync(&packed.sum, sizeof(float), cudaStreamPerThread));
  must(cudaMemsetAsync(packed.sum, 0, sizeof(float), cudaStreamPerThread));
  std::size_t size = 20;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  cudaFunction_t function = nullptr;
  must(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(total)));
  decltype(&cuLaunchKernel) launch = nullptr;
  must(cudaGetDriverEntryPointByVersion("cuLaunchKernel", reinterpret_cast<void**>(&launch), 12000,
                                        cudaEnableDefault));
  if (launch(function, kGrid, 1, 1, 256, 1, 1, 1024, CU_STREAM_PER_THREAD, nullptr, extra) !=
      CUDA_SUCCESS)
    std::exit(71);
  must(cudaDeviceSynchronize());
}

int main(int argc, char** argv) {
  const float* in = ramp(kCount);
  float* out = ramp(kCount, 0);
  float* x = ramp(kCount);
  // A second thread keeps the GPU busy with buffers of its own.
  std::thread other([&] {
    cudaStream_t stream = nullptr;
    must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int step = 1; step <= 200; ++step) relax<<<kGrid, 256, 0, stream>>>(x, step, kCount);
  });
  for (int i = 0; i < 50; ++i) triad<<<kGrid, 256>>>(out, in, in + 1, 0.1f, kCount - 1);
  other.join();
  show("triad", out, kCount);
  show("relax", x, kCount);

  run_pointers(in, out);
  run_spmv();
  run_traps(in, out);
  run_other_calls(in, out);
  square_in_library(out, in, kCount);
  show("square", out, kCount);
  return argc > 1 ? std::atoi(argv[1]) : 0;
}
