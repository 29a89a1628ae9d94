#include <cub/block/block_reduce.cuh>

#include "physics.h"

#if __has_include("tuned.h")
#include "tuned.h"
#define TUNED 1
#endif

// Only for `min_blocks`, which is how the two kernels could get different register limits.
#ifndef LAUNCHTUNE_BOUNDS_relax
#define LAUNCHTUNE_BOUNDS_relax
#endif

// The recurrence of the bundled `chain` kernel. It keeps MODES values alive, so registers decide
// its speed.
__global__ void LAUNCHTUNE_BOUNDS_relax relax(Particles particles, float* __restrict__ moved,
                                              int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= particles.n) return;
  const float x = particles.position[i];
  float modes[MODES];
#pragma unroll
  for (int k = 0; k < MODES; ++k) modes[k] = x + 0.02f * k;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < MODES; ++k)
      modes[k] = fmaf(modes[k], 0.5f, 0.25f * modes[(k + 7) % MODES]) + x;
  }
  float response = 0;
#pragma unroll
  for (int k = 0; k < MODES; ++k) response += modes[k];
  moved[i] = response;
}

template <typename Sum, int Block>
__global__ void energy(Particles particles, Sum* total) {
  using Reduce = cub::BlockReduce<Sum, Block>;
  __shared__ typename Reduce::TempStorage storage;
  const int i = blockIdx.x * Block + threadIdx.x;
  Sum own = 0;
  if (i < particles.n) own = particles.mass[i] * particles.position[i] * particles.position[i];
  const Sum sum = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

#ifdef TUNED

void relax_particles(const Particles& particles, float* moved, int rounds) {
  const tuned::Launch launch = tuned::relax::launch(particles.n);
  tuned::prepare(relax, launch);
  relax<<<launch.grid, launch.block, launch.shared_bytes>>>(particles, moved, rounds);
}

void add_energy(const Particles& particles, double* total) {
  const auto kernel = energy<double, tuned::energy::any_size.block.x>;
  const tuned::Launch launch = tuned::energy::launch(particles.n);
  tuned::prepare(kernel, launch);
  kernel<<<launch.grid, launch.block, launch.shared_bytes>>>(particles, total);
}

#else

void relax_particles(const Particles& particles, float* moved, int rounds) {
  relax<<<(particles.n + kUntunedBlock - 1) / kUntunedBlock, kUntunedBlock>>>(particles, moved,
                                                                              rounds);
}

void add_energy(const Particles& particles, double* total) {
  energy<double, kUntunedBlock>
      <<<(particles.n + kUntunedBlock - 1) / kUntunedBlock, kUntunedBlock>>>(particles, total);
}

#endif
