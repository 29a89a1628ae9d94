#include <algorithm>

#include "base/text.h"
#include "gpu/capturing.h"

namespace launchtune::test {
namespace {

using ::testing::ContainsRegex;

TEST_F(CaptureOnGpu, ListsKernelsAndKeepsTheExitStatus) {
  build();
  const Result result = project.launchtune({"capture", "--", program[0], "7"});
  EXPECT_EQ(result.status, 7) << result.err;
  EXPECT_THAT(result.out, ::testing::StartsWith(usual_output));
  EXPECT_THAT(result.out, ContainsRegex(" 200 +[0-9]+ +256 +1172 +[0-9]+ +100% +relax\n"));
  EXPECT_THAT(result.out, ContainsRegex(" 1 +1 +16x16 +32x32 +[0-9]+ +100% +transpose\n"));
  EXPECT_THAT(result.out, AllOf(HasSubstr("shapes::square<float>"), HasSubstr("total")));
  EXPECT_THAT(result.err, Not(HasSubstr("abruptly")));
}

TEST_F(CaptureOnGpu, TunesFromTheSource) {
  build("solver", "-maxrregcount=48");
  for (const char* kernel : {"triad", "flux", "batched", "filter", "spmv"}) {
    const Sweep sweep = tune(kernel, with_source);
    expect_all_verified(sweep);
    EXPECT_EQ(sweep.rows[sweep.baseline].configuration.maxrregcount, 48);
    EXPECT_THAT(sweep.warnings, Not(Contains(HasSubstr("different code"))));
    EXPECT_THAT(config, Not(HasSubstr("type is unknown")));
  }
}

TEST_F(CaptureOnGpu, TunesAProgramsFastMathFromItsPtx) {
  build("fast_math", "--use_fast_math", own_arch());
  const auto baseline_of = [&](const std::vector<std::string>& options) {
    const Sweep sweep = tune("wave", options);
    expect_all_verified(sweep);
    EXPECT_THAT(sweep.warnings, Not(Contains(HasSubstr("different code"))));
    return sweep.rows[sweep.baseline];
  };
  const std::string source = kPrograms + "fast_math.cu";
  const Row with_flags = baseline_of({"--source", source, "--nvcc-flags", "--use_fast_math"});
  for (const std::vector<std::string>& options :
       {std::vector<std::string>{}, {"--launch", "2", "--source", source}}) {
    const Row from_ptx = baseline_of(options);
    EXPECT_THAT(config, AllOf(HasSubstr("module.ptx"), HasSubstr("maxnreg: auto")));
    EXPECT_EQ(from_ptx.resources->code_hash, with_flags.resources->code_hash);
  }
}

TEST_F(CaptureOnGpu, KeepsLittleOfALargePool) {
  build("arena");
  EXPECT_THAT(capture("twice").err, HasSubstr("so the rest is left out"));
  expect_all_verified(tune("twice"));
}

TEST_F(CaptureOnGpu, TunesTheBinaryAlone) {
  build();
  for (const char* kernel : {"flux", "batched", "filter", "square", "transpose"}) {
    const Sweep sweep = tune(kernel);
    expect_all_verified(sweep);
    const bool has_ptx = std::string(kernel) == "square";
    EXPECT_EQ(contains(config, "maxnreg: auto"), has_ptx) << config;
    EXPECT_EQ(contains(report, "caps need the source"), !has_ptx) << report;
    EXPECT_EQ(contains(config, "count: 300000, access: write"), std::string(kernel) != "batched")
        << config;
  }
}

TEST_F(CaptureOnGpu, TakesTheTenthLaunchOfAnIteration) {
  build();
  expect_all_verified(tune("relax", {"--launch", "10", with_source[0], with_source[1]}));
  EXPECT_THAT(config, AllOf(HasSubstr("{name: step, type: int, value: 10}"),
                            HasSubstr("access: read_write")));
  float first = 0.25F;
  for (int step = 1; step < 10; ++step) first = 0.9F * first + static_cast<float>(step);
  const std::string before = read_file(project.path("captured.capture/4-before.bin"), sizeof first);
  float stored = 0;
  before.copy(reinterpret_cast<char*>(&stored), sizeof stored);
  EXPECT_NEAR(stored, first, 1e-4);
}

TEST_F(CaptureOnGpu, TakesADriverLaunchThatSumsInVaryingOrder) {
  build();
  expect_all_verified(tune("total", with_source));
  EXPECT_THAT(config, HasSubstr("shared_bytes: 4 * block.threads"));
  capture("total");
}

TEST_F(CaptureOnGpu, GivesNoFalseWinnerToAKernelThatAssumesItsBlock) {
  build();
  const std::vector<std::pair<std::string, std::string>> launches{
      {"assumes", "3"}, {"hot_spot", "1"}, {"faint", "1"}};
  for (const auto& [kernel, launch] : launches) {
    const Sweep sweep = tune(kernel, {"--launch", launch});
    for (const Row& row : sweep.rows)
      EXPECT_EQ(row.status == Status::ok, row.configuration.block[0] == 256);
    EXPECT_THAT(replace_all(report, "\n", " "), ContainsRegex("assume +its +block +size"));
  }
}

TEST_F(CaptureOnGpu, RefusesWhatItCannotReplay) {
  build("unsupported");
  const std::vector<std::pair<std::string, std::string>> reasons{
      {"on_host", "the host's memory"},
      {"mipmapped", "mipmap"},
      {"timed", "does not reproduce"},
      {"idle", "writes nothing"},
      {"ordinery", "Did you mean \"ordinary\""}};
  for (const auto& [kernel, reason] : reasons)
    EXPECT_THAT(capture(kernel, {}, 2).err, HasSubstr(reason));
  EXPECT_THAT(capture("ordinary", {"--max-size", "1KiB"}, 2).err, HasSubstr("the limit is 1 KiB"));
  EXPECT_FALSE(fs::exists(project.path("captured.yaml")) ||
               fs::exists(project.path("captured.capture")));
  capture("ordinary");
}

}  // namespace
}  // namespace launchtune::test
