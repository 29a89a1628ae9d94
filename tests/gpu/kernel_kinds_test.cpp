// Ordinary kernels that need more than plain buffers and a plain launch, described in YAML.

#include <fmt/core.h>

#include "base/text.h"
#include "gpu/on_gpu.h"
#include "results/json/run_json.h"

namespace launchtune::test {
namespace {

class KernelKindsOnGpu : public OnGpu {
 protected:
  StoredRun run(const std::string& config, int status = 0, const char* counters = "off") {
    StoredRun stored = project.run(config, status, {"--counters", counters});
    fmt::print("{}\n", read_file(project.path("stdout")));
    return stored;
  }

  Sweep all_ranked(const std::string& config) {
    const StoredRun stored = run(config);
    for (const Sweep& sweep : stored.sweeps) {
      EXPECT_THAT(statuses(sweep), Each(Status::ok));
      expect_audited(sweep);
    }
    return stored.sweeps.at(0);
  }

  std::string why_the_baseline_crashed(const std::string& config) {
    const Sweep sweep = run(config, 1).sweeps.at(0);
    EXPECT_EQ(sweep.rows[sweep.baseline].status, Status::crashed);
    return join(sweep.warnings, " ");
  }

  bool has_clusters() {
    return std::stoi(project.run(scale_config()).environment.arch.substr(3)) >= 90;
  }
};

TEST_F(KernelKindsOnGpu, OneBufferAsTwoArguments) { all_ranked(project.config_of("alias")); }
TEST_F(KernelKindsOnGpu, AnEmptyBuffer) { all_ranked(project.config_of("empty_buffer")); }
TEST_F(KernelKindsOnGpu, Fp8) { all_ranked(project.config_of("fp8")); }
TEST_F(KernelKindsOnGpu, AKernelThatLeaksItsHeap) { all_ranked(project.config_of("heap_leak")); }

TEST_F(KernelKindsOnGpu, StructsAndAPointerAtAnOffset) {
  project.write("k.cu", R"(
    struct Body { char kind; double mass; int next; };
    __global__ void scale(float* out, const Body* bodies, const Body* second, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      const Body body = bodies[i];
      if (second != bodies + 1 || body.mass < 0 || body.mass > 9) __trap();
      out[i] = body.kind + body.mass + body.next;
    })");
  project.write("expected.bin", bytes_of(std::vector<float>(100000, 12.5F)));
  all_ranked(scale_config(
      {"args: [{name: out, type: float, count: n, access: write}, {name: bodies, count: n, access: "
       "read, fields: [{name: kind, type: char, fill: 3}, {name: mass, type: double, fill: 2.5}, "
       "{name: next, type: int, fill: 7}]}, {name: second, points_to: bodies, offset: 1}, {name: "
       "n, "
       "type: int, value: n}]",
       "expected: {out: expected.bin}"}));
}

TEST_F(KernelKindsOnGpu, TheGridAsAParameterAndInWaves) {
  const std::string config = project.config_of("grid_parameter");
  EXPECT_GT(best_of(all_ranked(config)).grid[0], 64);
  const Sweep sweep = all_ranked(replace_all(config, "parameters: {blocks: [64, 132, 264, 528]}",
                                             "waves: auto, parameters: {blocks: [64]}"));
  EXPECT_TRUE(best_of(sweep).configuration.waves);
}

TEST_F(KernelKindsOnGpu, AKernelThatSynchronisesItsGridIsRecognised) {
  const Sweep sweep = all_ranked(project.config_of("grid_sync"));
  EXPECT_TRUE(best_of(sweep).mode.value().cooperative);
  EXPECT_THAT(
      why_the_baseline_crashed(project.config_of("grid_sync") + "\n    cooperative: false\n"),
      HasSubstr("needs `cooperative: true`"));
}

TEST_F(KernelKindsOnGpu, RecursionNeedsTheProgramsStack) {
  EXPECT_THAT(why_the_baseline_crashed(project.config_of("recursion_stack")),
              HasSubstr("`limits.stack`"));
  all_ranked(project.config_of("recursion_stack") + "\n    limits: {stack: 16384}\n");
}

TEST_F(KernelKindsOnGpu, UnsetDynamicSharedMemoryIsNamed) {
  EXPECT_THAT(why_the_baseline_crashed(project.config_of("init_helpers", "drafted.yaml")),
              HasSubstr("uses dynamic shared memory and was given 0 bytes"));
}

TEST_F(KernelKindsOnGpu, OnlyTheBlockOfTheAttributeIsRanked) {
  if (!has_clusters()) GTEST_SKIP() << "This GPU has no __block_size__.";
  for (const Row& row : run(project.config_of("block_size_attribute")).sweeps.at(0).rows)
    EXPECT_EQ(row.status, row.configuration.block[0] == 128 ? Status::ok : Status::unlaunchable);
}

TEST_F(KernelKindsOnGpu, ClustersLimitOccupancy) {
  if (!has_clusters()) GTEST_SKIP() << "This GPU has no clusters.";
  const Sweep sweep = run(project.config_of("cluster_occupancy"), 0, "auto").sweeps.at(0);
  for (const Row& row : sweep.rows) {
    EXPECT_DOUBLE_EQ(row.residency.value().occupancy,
                     static_cast<double>(row.configuration.block[0]) / 256);
    if (row.achieved_occupancy) {
      EXPECT_NEAR(*row.achieved_occupancy, row.residency->occupancy, 0.1);
    }
  }
}

TEST_F(KernelKindsOnGpu, AnotherKernelsVariableAndAFullSmDrawNoAdvice) {
  const Sweep sweep = run(project.config_of("unused_symbol"), 0, "auto").sweeps.at(0);
  EXPECT_THAT(sweep.warnings, Not(Contains(HasSubstr("Nothing initialises"))));
  EXPECT_THAT(read_file(project.path("stdout")), Not(HasSubstr("Too few warps")));
}

}  // namespace
}  // namespace launchtune::test
