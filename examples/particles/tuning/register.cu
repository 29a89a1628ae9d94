#include <launchtune/register.h>

#include "../src/cloud.h"

void tune_energy(launchtune::State& state) {
  const int n = state.problem<int>("n");
  const Cloud cloud(n);  // the project's own loader
  const Particles particles = cloud.particles();
  const DeviceArray total{std::vector<double>(1)};
  state.input("position", particles.position, n);
  state.input("mass", particles.mass, n);
  state.in_out("total", total.data(), 1);
  for (auto& launch : state) launch.arguments(particles, total.data());
}
LAUNCHTUNE_REGISTER(tune_energy);
