// Plans of kernels with a swept grid, clusters, a cooperative launch or unusual arguments.

#include "base/text.h"
#include "results/json/run_json.h"
#include "support/logging_nvcc.h"
#include "support/toolkit_version.h"

namespace launchtune::test {
namespace {

class LaunchKinds : public ::testing::Test {
 protected:
  Sweep plan(const std::string& config) {
    project.write("k.yaml", config);
    const Result result =
        project.launchtune({"plan", "k.yaml", "--arch", "sm_90", "--device-sms", "132", "--json"});
    EXPECT_EQ(result.status, 0) << result.err;
    return parse_run(result.out, {}).sweeps.at(0);
  }
  Sweep plan_case(const std::string& name) { return plan(project.config_of(name)); }

  std::string error(const std::vector<std::string>& keys) {
    const Result result = project.try_plan(scale_config(keys));
    EXPECT_EQ(result.status, 2);
    return result.err;
  }

  Project project;
};

TEST_F(LaunchKinds, AnAliasAnEmptyBufferAndFp8ArePlanned) {
  for (const char* name : {"alias", "empty_buffer", "fp8"})
    EXPECT_EQ(row_with(plan_case(name), 128).status, Status::planned) << name;
}

TEST_F(LaunchKinds, AParameterOfTheLaunchCostsNoCompilation) {
  const LoggingNvcc nvcc(project);
  const Sweep sweep =
      plan(project.config_of("grid_parameter") + "\n    compile: {compiler: nvcc}\n");
  ASSERT_EQ(sweep.rows.size(), 4);
  EXPECT_EQ(sweep.rows[3].grid[0], 528);
  EXPECT_THAT(sweep.rows[3].flags, Not(Contains(HasSubstr("blocks"))));
  EXPECT_EQ(nvcc.runs_on(".cu"), 1);
}

TEST_F(LaunchKinds, AParameterThatClashesWithAVariableIsNamed) {
  project.write("k.cu", kScaleSource + "int blocks;");
  EXPECT_THAT(error({"sweep: {block: 256, maxrregcount: none, parameters: {blocks: [1, 2]}}",
                     "baseline: {block: 256, parameters: {blocks: 1}}"}),
              HasSubstr("The parameter blocks is given to the compiler as a macro"));
}

TEST_F(LaunchKinds, AWaveIsWhatTheGpuHoldsOfThatRow) {
  const Sweep sweep =
      plan(scale_config({"sweep: {block: [256, 768], maxrregcount: none, waves: auto}"}));
  ASSERT_EQ(sweep.rows.size(), 10);
  for (const Row& row : sweep.rows) {
    const std::int64_t block = row.configuration.block[0];
    EXPECT_EQ(row.grid[0], row.configuration.waves ? *row.configuration.waves * (2048 / block) * 132
                                                   : (100000 + block - 1) / block);
  }
}

TEST_F(LaunchKinds, AFlagMayHoldASweptParameter) {
  project.write("k.cu", replace_all(kScaleSource, "2 * in[i]", "2 / in[i]"));
  const Sweep sweep = plan(scale_config(
      {"compile: {flags: ['--prec-div={EXACT}']}",
       "baseline: {block: 256, parameters: {EXACT: 'true'}}",
       "sweep: {block: 256, maxrregcount: none, parameters: {EXACT: ['true', 'false']}}"}));
  ASSERT_EQ(sweep.rows.size(), 2);
  EXPECT_THAT(sweep.rows[1].flags, Contains("--prec-div=false"));
  EXPECT_NE(sweep.rows[0].resources->code_hash, sweep.rows[1].resources->code_hash);
  EXPECT_THAT(
      error({"compile: {flags: ['{F}']}", "baseline: {block: 256, parameters: {F: '-O3;ls'}}",
             "sweep: {parameters: {F: ['-O3;ls']}}"}),
      AllOf(HasSubstr("k.yaml:9"), HasSubstr("-O3;ls")));
}

TEST_F(LaunchKinds, ClustersLimitTheBlocksOfAnSm) {
  for (const Row& row : plan_case("cluster_occupancy").rows) {
    EXPECT_EQ(row.residency.value().blocks_per_sm, 8);
    EXPECT_EQ(row.mode.value().cluster[0], 2);
  }
}

TEST_F(LaunchKinds, AGridOfThreadsIsRoundedToWholeClusters) {
  const Sweep sweep =
      plan(scale_config({"sweep: {block: 256, maxrregcount: none, cluster: [none, 4]}"}));
  EXPECT_EQ(sweep.rows.at(0).grid[0], 391);
  EXPECT_EQ(sweep.rows.at(1).grid[0], 392);
}

TEST_F(LaunchKinds, OnlyTheBlockOfTheAttributeIsPlanned) {
  if (!kHasCuda13) GTEST_SKIP() << "CUDA 12.4 has no __block_size__.";
  for (const Row& row : plan_case("block_size_attribute").rows)
    EXPECT_EQ(row.status,
              row.configuration.block[0] == 128 ? Status::planned : Status::unlaunchable);
}

TEST_F(LaunchKinds, ACooperativeGridMustBeResident) {
  const std::string config = replace_all(project.config_of("grid_sync"), "16384", "262144");
  const Sweep sweep = plan(replace_all(config, "[128,256]", "[32,256]"));
  EXPECT_TRUE(row_with(sweep, 256).mode.value().cooperative);
  EXPECT_THAT(row_with(sweep, 32).reason, HasSubstr("needs 8192 blocks resident at once"));
}

TEST_F(LaunchKinds, TheRowThatDropsSetmaxnregIsMarked) {
  const Sweep sweep = plan_case("setmaxnreg");
  EXPECT_TRUE(row_with(sweep, 256).drops_setmaxnreg);
  EXPECT_FALSE(row_with(sweep, 256, 128).drops_setmaxnreg);
  EXPECT_THAT(sweep.warnings, Contains(HasSubstr("setmaxnreg")));
}

TEST_F(LaunchKinds, OnlyAVariableThatTheKernelUsesNeedsAValue) {
  EXPECT_THAT(plan_case("unused_symbol").warnings, IsEmpty());
  EXPECT_THAT(plan(project.config_of("init_helpers", "drafted.yaml")).warnings,
              Contains(HasSubstr("Nothing initialises gain")));
}

TEST_F(LaunchKinds, BadPointersStructsAndTexturesNameTheirLine) {
  const auto with_input = [](const std::string& input) {
    return "args: [{name: out, type: float, count: n}, " + input +
           ", {name: n, type: int, value: n}]";
  };
  const std::string texture = "textures: [{handle: 1, layout: linear, texel: float, ";
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {with_input("{name: in, points_to: ot}"), 8, "Choose from: out"},
      {with_input("{name: in, points_to: out, offset: n + 1}"), 8, "offset"},
      {with_input("{name: out, type: float, count: 2}"), 8, "`points_to`"},
      {with_input("{name: in, count: n, fields: [{name: k, type: int}]}"), 8, "field in.k"},
      {with_input("{name: in, count: n, fields: []}"), 8, "List its fields"},
      {texture + "buffer: inn, size: 4}]", 9, "Did you mean \"in\""},
      {texture + "buffer: in, size: 100001}]", 9, "texture"},
      {"limits: {stack: 1GiB}", 9, "out of range"},
      {"sweep: {waves: 0}", 7, "One wave is"}};
  for (const auto& [key, line, part] : cases)
    EXPECT_THAT(error({key}), AllOf(HasSubstr(fmt::format("k.yaml:{}", line)), HasSubstr(part)))
        << key;
}

}  // namespace
}  // namespace launchtune::test
