#include "gpu/on_gpu.h"

namespace launchtune::test {
namespace {

using enum Status;

class GpuRegistration : public OnGpu {
 protected:
  static std::string config(const std::string& kernel, const std::string& name,
                            const std::string& how, std::vector<std::string> keys = {}) {
    keys.insert(keys.begin(), {"name: " + kernel,
                               "source: " LAUNCHTUNE_SOURCE_DIR "/tests/gpu/kernels/registered.cu",
                               "args: null", "sweep: {block: [64, 96, 256], maxrregcount: none}",
                               "registration: {library: " LAUNCHTUNE_GPU_REGISTRATIONS ", name: " +
                                   name + ", options: {how: " + how + "}}"});
    return scale_config(keys);
  }
};

TEST_F(GpuRegistration, BuildsTexturesTablesAndSymbolsForEveryVariantAndSize) {
  for (const char* how : {"compare", "check"}) {
    const StoredRun run =
        project.run(config("gather", "tune_gather", how,
                           {"problem: {n: [100000, 4000000]}", "compile: {compiler: nvcc}"}));
    for (const Sweep& sweep : run.sweeps) {
      EXPECT_THAT(statuses(sweep), ElementsAre(ok, wrong_result, ok)) << sweep.rows[2].reason;
      EXPECT_THAT(sweep.rows[1].reason,
                  HasSubstr(how == std::string("check") ? "check fails" : "is 42, expected 43"));
      EXPECT_THAT(sweep.warnings, Each(Not(HasSubstr("Nothing initialises"))));
      EXPECT_TRUE(sweep.rows[0].achieved_occupancy || !run.warnings.empty());
    }
  }
}

TEST_F(GpuRegistration, SumsPartialResultsGuardsItsInputsAndOutlivesAFault) {
  const Sweep sweep =
      project
          .run(config(
              "partial_sums", "tune_sums", "plain",
              {"threads: null", "sweep: {block: [64, 96, 160, 256, 512], maxrregcount: none}"}))
          .sweeps.at(0);
  EXPECT_THAT(statuses(sweep), ElementsAre(ok, wrong_result, crashed, ok, ok));
  EXPECT_THAT(sweep.rows[1].reason, HasSubstr("changed a `read` buffer: in[0].y is 7"));
  EXPECT_EQ(sweep.rows[0].grid[0], 1563);
}

TEST_F(GpuRegistration, ASweepBuildsItsDataOnce) {
  project.run(config("partial_sums", "tune_sums", "noted",
                     {"threads: null", "sweep: {block: [64, 256], maxrregcount: none}"}),
              0, {"--audit", "off"});  // compute-sanitizer has workers of its own
  EXPECT_EQ(read_file(project.path("set_ups")), "100000\n");
}

TEST_F(GpuRegistration, ItsBuffersMoveUnlessPointersToThemAreStored) {
  const Sweep moved = project
                          .run(config("partial_sums", "tune_sums", "plain",
                                      {"problem: {n: 4000000}", "threads: null",
                                       "sweep: {block: [64, 256], maxrregcount: none}"}))
                          .sweeps.at(0);
  EXPECT_THAT(statuses(moved), Each(ok));
  if (moved.sampling->placements == 1) GTEST_SKIP() << "this GPU's L2 is far from the data's size";
  const StoredRun stayed = project.run(config(
      "gather", "tune_gather", "compare", {"problem: {n: 4000000}", "compile: {compiler: nvcc}"}));
  EXPECT_EQ(stayed.sweeps.at(0).sampling->placements, 1);
}

TEST_F(GpuRegistration, IsBenchedAndItsOutputsCompareEqual) {
  project.run(config("gather", "tune_gather", "compare",
                     {"problem: {n: [100000, 4000000]}", "compile: {compiler: nvcc}"}));
  const Result base = project.launchtune({"bench", "out", "--out", "base"});
  EXPECT_EQ(base.status, 0) << base.err;
  EXPECT_THAT(project.launchtune({"bench", "out", "--against", "base"}).out,
              AllOf(HasSubstr("PASS: 2 unchanged"), HasSubstr("Paired: for 2 of 2")));
}

TEST_F(GpuRegistration, MemoryThatCouldNotBeRestoredIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"undeclared", "that it has not declared, at byte 0 of argument 1"},
      {"nested", "that it has not declared, at byte 0 of rows"},
      {"host", "declares out, which is not device memory"},
      {"too_long", "declares 1600000 bytes of values, but its allocation ends after 400000"},
      {"overlap", "declares values and weights, which overlap"},
      {"writes", "changes weights inside its loop"},
      {"fault", "ran GPU work before its loop that failed: an illegal memory access"}};
  for (const auto& [how, message] : cases) {
    project.write("k.yaml", config("gather", "tune_gather", how));
    const Result result = project.launchtune({"run", "k.yaml", "--counters", "off"});
    EXPECT_EQ(result.status, 2) << how;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace launchtune::test
