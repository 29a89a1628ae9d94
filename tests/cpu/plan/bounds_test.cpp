// Launch bounds as a swept mechanism, and swept macros that do not take. With the real compilers.

#include "base/text.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

const std::string kDefault =
    "#ifndef LAUNCHTUNE_BOUNDS_chain\n#define LAUNCHTUNE_BOUNDS_chain\n#endif\n";

class Bounds : public ::testing::Test {
 protected:
  Result try_plan(const std::string& attribute, std::vector<std::string> keys,
                  const std::string& above = kDefault) {
    project.write("k.cu", above + chain_source(attribute));
    keys.insert(keys.begin(), {"name: chain", kChainArguments});
    return project.try_plan(scale_config(keys));
  }

  Sweep plan(const std::string& attribute, const std::vector<std::string>& keys,
             const std::string& above = kDefault) {
    const Result result = try_plan(attribute, keys, above);
    EXPECT_EQ(result.status, 0) << result.err;
    return parse_run(result.out, {}).sweeps.at(0);
  }

  Project project;
};

TEST_F(Bounds, EachRowHasOneMechanismAndNamesIt) {
  const Result result =
      try_plan("LAUNCHTUNE_BOUNDS_chain",
               {"sweep: {block: [256, 1024], maxrregcount: 40, min_blocks: [none, 4]}"});
  const StoredRun run = parse_run(result.out, {});
  std::vector<std::string> rows;
  for (const Row& row : run.sweeps.at(0).rows) {
    rows.push_back(std::string(name_of(row.configuration.mechanism())) + " " +
                   std::to_string(row.resources->registers) +
                   (row.resources->cap_ignored ? " ignored" : ""));
  }
  // No SM holds four blocks of 1,024 threads.
  EXPECT_THAT(rows, ElementsAre("maxrregcount 40", "maxrregcount 40", "none 80", "none 80",
                                "min_blocks 64", "min_blocks 64 ignored"));
  EXPECT_THAT(run.sweeps[0].rows[4].flags,
              Contains("-DLAUNCHTUNE_BOUNDS_chain=__launch_bounds__(256,4)"));
  EXPECT_THAT(result.out, HasSubstr(R"("min_blocks":4,"mechanism":"min_blocks")"));
  EXPECT_THAT(to_text_report(run, 10), HasSubstr("min_blocks ignored"));
  EXPECT_THAT(to_csv(run), HasSubstr(",4,min_blocks\n"));
}

TEST_F(Bounds, AutoGivesEachBlockItsOwnStepsAndNoCap) {
  const Sweep sweep = plan("OWN",
                           {"bounds_macro: OWN", "baseline: {block: 512, min_blocks: 2}",
                            "sweep: {block: [512, 1024], min_blocks: auto}"},
                           "#ifndef OWN\n#define OWN\n#endif\n");
  std::vector<std::pair<std::int64_t, int>> rows;
  for (const Row& row : sweep.rows) {
    rows.emplace_back(row.configuration.block[0], row.configuration.min_blocks.value_or(0));
    EXPECT_EQ(row.configuration.maxrregcount, std::nullopt);
    if (row.configuration.min_blocks) {
      EXPECT_GE(row.residency->blocks_per_sm, *row.configuration.min_blocks);
    }
  }
  using P = std::pair<std::int64_t, int>;
  EXPECT_THAT(rows, ElementsAre(P(512, 0), P(1024, 0), P(512, 1), P(1024, 1), P(512, 2), P(1024, 2),
                                P(512, 3), P(512, 4)));
  EXPECT_EQ(sweep.baseline, 4);
}

TEST_F(Bounds, AKernelWithoutTheMacroIsNeverRankedAsBounded) {
  const std::string sweep = "sweep: {block: 256, min_blocks: 4}";
  const Result absent = try_plan("", {sweep}, "");
  EXPECT_EQ(absent.status, 2);
  EXPECT_THAT(
      absent.err,
      HasSubstr(
          "k.yaml:7: `min_blocks` defines LAUNCHTUNE_BOUNDS_chain, which is not on the kernel"));
  const Sweep misplaced = plan("", {sweep});
  EXPECT_EQ(misplaced.rows.at(1).status, Status::compile_error);
  EXPECT_THAT(misplaced.warnings, ElementsAre(HasSubstr("not on the kernel")));
}

TEST_F(Bounds, ACapWinsOverFixedBoundsOnlyWhenAskedTo) {
  const std::string baseline = "baseline: {block: 256, maxrregcount: 40}";
  const Sweep sweep =
      plan("__launch_bounds__(256, 2)",
           {baseline, "sweep: {block: 256, maxrregcount: [none, 40], override_bounds: true}"});
  ASSERT_EQ(sweep.rows.size(), 3);
  EXPECT_TRUE(sweep.rows[0].resources->cap_ignored);
  EXPECT_THAT(sweep.rows[1].flags, Not(Contains(std::string(kOverrideFlag))));
  EXPECT_EQ(sweep.rows[2].configuration.mechanism(), Mechanism::maxrregcount_over_bounds);
  EXPECT_EQ(sweep.rows[2].resources->registers, 40);
  EXPECT_FALSE(sweep.rows[2].resources->cap_ignored);
}

TEST_F(Bounds, ASweptMacroThatTheSourceRedefinesIsNamedWithItsLine) {
  const std::string sweep = "sweep: {block: 256, maxrregcount: none, parameters: {STATE: [8, 16]}}";
  for (const char* compiler : {"compile: {compiler: nvrtc}", "compile: {compiler: nvcc}"}) {
    const Sweep result =
        plan("", {sweep, compiler, "baseline: {block: 256, parameters: {STATE: 8}}"},
             "#undef STATE\n#define STATE 8\n");
    EXPECT_EQ(result.rows.at(1).same_as, 0);
    EXPECT_THAT(result.warnings,
                ElementsAre(AllOf(HasSubstr("k.cu:2 redefines the swept macro STATE"),
                                  HasSubstr("#ifndef")),
                            HasSubstr("STATE changes nothing")));
  }
  project.write("k.cu", chain_source("") + "#undef STATE\n#define STATE 3\n");
  const Sweep below = project.plan(scale_config({"name: chain", kChainArguments, sweep}));
  EXPECT_EQ(below.rows.at(2).status, Status::planned);
  EXPECT_EQ(below.rows.at(2).same_as, std::nullopt);
}

TEST_F(Bounds, BoundsThatTheSourceRedefinesAreNotMeasured) {
  const Sweep sweep = plan("LAUNCHTUNE_BOUNDS_chain", {"sweep: {block: 256, min_blocks: 4}"},
                           "#define LAUNCHTUNE_BOUNDS_chain __launch_bounds__(256, 1)\n");
  EXPECT_EQ(sweep.rows.at(1).status, Status::compile_error);
  EXPECT_THAT(sweep.warnings,
              ElementsAre(HasSubstr("k.cu:1 redefines the swept macro LAUNCHTUNE_BOUNDS_chain")));
}

TEST_F(Bounds, AParameterThatChangesNothingIsNamed) {
  const Sweep sweep = plan("", {"shared_bytes: PAD", "baseline: {block: 256, parameters: {PAD: 0}}",
                                "sweep: {block: 256, maxrregcount: none, parameters: {STATE: [4, "
                                "8], STAET: [1, 2], PAD: [0, 16], ONE: 1}}"});
  EXPECT_THAT(sweep.warnings, ElementsAre(HasSubstr("The parameter STAET changes nothing")));
}

}  // namespace
}  // namespace launchtune::test
