// Registrations for the scripted device, which never follows a pointer. They suit `scale` of
// kScaleSource.

#include <launchtune/register.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

namespace {

struct Pair {
  float x;
  float y;
};

void scale(launchtune::State& state) {
  const int n = state.problem<int>("n");
  std::vector<float> out(n);
  const std::vector<float> in(n);
  state.output("out", out.data(), n);
  state.input("in", in.data(), n);
  for (auto& launch : state) {
    if (launch.block().x == 64) {
      launch.skip("two warps are too few");
      continue;
    }
    launch.threads(n / launch.parameter("WORK"))
        .shared_bytes(4 * launch.block().x)
        .arguments(out.data(), in.data(), n);
  }
  std::ofstream(state.path("ended"), std::ios::app) << n << '\n';
}

/// Does what its option `how` says.
void misbehave(launchtune::State& state) {
  const std::string how = state.option("how");
  std::vector<Pair> out(8);
  state.output("out", out.data(), out.size());
  if (how == "throw") throw std::runtime_error("mesh.dat is missing");
  if (how == "throw_int") throw 3;
  if (how == "exit") std::exit(0);
  if (how == "return") return;
  if (how == "twice") state.input("out", out.data(), 1);
  if (how == "empty") state.input("in", out.data(), 0);
  if (how == "symbol") state.symbol("gain", 2.0F);
  if (how == "unknown") static_cast<void>(state.problem("m"));
  if (how == "narrow") static_cast<void>(state.problem<short>("n"));
  if (how == "abort") {
    std::fputs("the mesh is inside out\n", stderr);
    std::abort();
  }
  if (how.starts_with("check")) {
    state.check([&](const launchtune::Setup& launch) -> std::string {
      if (how == "check_crashes" && launch.block().x == 128) std::raise(SIGKILL);
      return launch.block().x == 128 ? "the sum is off" : "";
    });
  }
  for (auto& launch : state) {
    const bool odd_one = launch.block().x == 128;
    if (how == "throw_later" && odd_one) throw std::out_of_range("no table for it");
    if (how == "crash_later" && odd_one) std::raise(SIGKILL);
    if (how == "break") break;
    if (how == "declare_later") state.input("in", out.data(), 1);
    if (how == "count") launch.count("out", 9);
    if (how == "sizes") launch.count("out", odd_one ? 1 : 2);
    if (how == "some_symbols" && odd_one) launch.symbol("gain", 1);
    if (how == "skip") launch.skip("never");
    if (how != "no_grid") launch.grid(how == "negative" ? -1 : 1);
    launch.arguments(out.data(), out.data(), 1);
    if (how == "few" || (how == "few_later" && odd_one)) launch.arguments(out.data());
    if (how == "wide") launch.arguments(out.data(), out.data(), 1L);
    if (how == "float") launch.arguments(out.data(), out.data(), 1.0F);
  }
}

}  // namespace

LAUNCHTUNE_REGISTER(scale);
LAUNCHTUNE_REGISTER_AS("wayward", misbehave);
