#pragma once

/// Device memory, with one float in each array for each particle.
struct Particles {
  float* position;
  const float* mass;
  int n;
};

/// The block of each kernel before it was tuned.
constexpr int kUntunedBlock = 256;

/// Moves each particle by its modes' response over `rounds` sweeps.
void relax_particles(const Particles& particles, float* moved, int rounds);

/// Adds the sum of mass times position squared to `*total`.
void add_energy(const Particles& particles, double* total);
