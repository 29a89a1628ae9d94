// Exports of grids, clusters, cooperative launches, patched macros and linked code.

#include "base/text.h"
#include "support/patching.h"

namespace launchtune::test {
namespace {

class ShippedLaunch : public Patching {
 protected:
  Result build_and_check(const std::vector<std::string>& flags) {
    EXPECT_EQ(build("#include \"k.cu\"\nint main() {}\n", flags), "");
    return export_runs({"run", "--check", "app"});
  }
};

TEST_F(ShippedLaunch, WavesBecomeBlocksForEachSm) {
  script.time_us = [](const Launch& launch) {
    return launch.grid[0] == 2 * 16 * 132 ? 50.0 : 100.0;
  };
  store(scale_config({"sweep: {block: [128, 256], maxrregcount: none, waves: [none, 1, 2]}"}));
  ASSERT_EQ(export_runs().status, 0);
  EXPECT_EQ(print_with_header(R"(
    std::printf("%lld %lld", tuned::scale::config(90, 100000).blocks_per_sm, tuned::scale::baseline.blocks_per_sm);)"),
            "32 0");
}

TEST_F(ShippedLaunch, AClusterRoundsTheGridAndStartCompiles) {
  script.time_us = [](const Launch& launch) { return launch.mode.cluster[0] == 4 ? 50.0 : 100.0; };
  store(scale_config(
      {"cooperative: true", "sweep: {block: 256, maxrregcount: none, cluster: [2, 4]}"}));
  ASSERT_EQ(export_runs().status, 0);
  EXPECT_EQ(print_with_header(R"(
    const auto launch = tuned::scale::launch(tuned::scale::config(90, 100000), 100000);
    std::printf("%u %u", launch.grid.x, launch.cluster.x);)"),
            "392 4");
  EXPECT_EQ(build(R"(#include "tuned.h"
    #include "k.cu"
    int main() { return tuned::scale::start(scale, tuned::scale::launch(5), nullptr, nullptr, nullptr, 5); })",
                  {"-c", "-arch=sm_90"}),
            "");
}

TEST_F(ShippedLaunch, AnUnguardedMacroIsSweptInACopyAndShippedAsAPatch) {
  project.write("inc/sizes.h", "#define THREADS 256  // threads\n");
  project.write("k.cu",
                "#include \"inc/sizes.h\"\n" + replace_all(kScaleSource, "blockDim.x", "THREADS"));
  script.time_us = [](const Launch& launch) { return launch.block[0] == 128 ? 50.0 : 100.0; };
  const Sweep sweep =
      store(scale_config({"compile: {define: {THREADS: '{block.x}'}}"})).sweeps.at(0);
  EXPECT_NE(row_with(sweep, 128).resources->code_hash, row_with(sweep, 256).resources->code_hash);
  EXPECT_THAT(sweep.warnings, Not(Contains(HasSubstr("redefines"))));
  ASSERT_EQ(export_runs().status, 0);
  EXPECT_EQ(read_file(project.path("inc/sizes.h")), "#define THREADS 256  // threads\n");
  EXPECT_EQ(build_and_check({"-c", "-arch=sm_90"}).status, 1);

  ASSERT_NO_FATAL_FAILURE(apply_patch());
  EXPECT_EQ(read_file(project.path("inc/sizes.h")), "#define THREADS 128  // threads\n");
  const Result check = build_and_check({"-c", "-arch=sm_90"});
  EXPECT_EQ(check.status, 0) << check.out;
}

TEST_F(ShippedLaunch, TheCheckFindsALinkedWinner) {
  project.write("k.cu", chain_source(""));
  make_fastest(1, 128);
  store(scale_config({"name: chain", kChainArguments, "compile: {flags: -rdc=true}",
                      "sweep: {block: [128, 256], maxrregcount: [none, 64]}"}));
  ASSERT_EQ(export_runs().status, 0);
  EXPECT_EQ(build_and_check({"-rdc=true", "-arch=sm_90"}).status, 1);
  const Result check = build_and_check({"-rdc=true", "-arch=sm_90", "-maxrregcount=64"});
  EXPECT_EQ(check.status, 0) << check.out;
}

}  // namespace
}  // namespace launchtune::test
