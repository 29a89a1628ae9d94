// Registrations in C++, with the real library and worker process and a scripted device.

#include "base/text.h"
#include "results/json/run_json.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

class RegistrationInCpp : public ::testing::Test {
 protected:
  RegistrationInCpp() {
    project.program = LAUNCHTUNE_SCRIPTED_PROGRAM;
    fs::copy_file(LAUNCHTUNE_TEST_REGISTRATIONS, project.path("lib.so"));
  }

  /// The registration is on line 7.
  static std::string config(const std::string& registration, std::vector<std::string> keys = {}) {
    keys.insert(keys.end(), {"threads: null", "args: null"});
    return replace_all(scale_config(keys),
                       "    sweep:", "    registration: " + registration + "\n    sweep:");
  }

  static std::string wayward(const std::string& how) {
    return config("{library: lib.so, name: wayward, options: {how: " + how + "}}");
  }

  std::string error(const std::string& text) {
    project.write("k.yaml", text);
    const Result result = project.launchtune({"run", "k.yaml", "--out", "out", "--force"});
    EXPECT_EQ(result.status, 2) << result.err;
    return result.err;
  }

  Project project;
};

TEST_F(RegistrationInCpp, ItsWinnerIsBenchedWithTheSameLaunch) {
  const Sweep tuned =
      project
          .run(config("{library: lib.so}",
                      {"baseline: {block: 256, parameters: {WORK: 1}}",
                       "sweep: {block: [128, 256], maxrregcount: none, parameters: {WORK: 1}}"}))
          .sweeps.at(0);
  ASSERT_EQ(project.launchtune({"bench", "out", "--out", "bench"}).status, 0);
  const Row timed = load_run(project.path("bench")).sweeps.at(0).rows.at(1);
  EXPECT_EQ(timed.status, Status::ok);
  EXPECT_EQ(timed.grid, tuned.rows[tuned.verdict->best].grid);
}

// The fixture is `scale` of support/registrations.cpp, built against the headers of 91a86db.
TEST_F(RegistrationInCpp, ALibraryBuiltForTheFirstReleaseStillRuns) {
#ifndef __x86_64__
  GTEST_SKIP() << "The fixture is built for x86-64.";
#endif
  project.write("old.so", read_file(LAUNCHTUNE_SOURCE_DIR
                                    "/tests/fixtures/registration-format-1/libscale.so"));
  const Sweep sweep =
      project
          .run(
              config("{library: old.so}",
                     {"baseline: {block: 256, parameters: {WORK: 2}}",
                      "sweep: {block: [64, 128, 256], maxrregcount: none, parameters: {WORK: 2}}"}))
          .sweeps.at(0);
  EXPECT_EQ(row_with(sweep, 64).reason, "the registration skips it: two warps are too few");
  EXPECT_EQ(row_with(sweep, 128).status, Status::ok);
  EXPECT_EQ(row_with(sweep, 128).grid[0], 391);
  EXPECT_EQ(row_with(sweep, 128).dynamic_shared_bytes, 512);
}

TEST_F(RegistrationInCpp, SetsEachLaunchAndMaySkipOne) {
  const StoredRun run = project.run(
      config("{library: lib.so}",
             {"problem: {n: [1024, 4096]}", "baseline: {block: 256, parameters: {WORK: 1}}",
              "sweep: {block: [64, 128, 256], maxrregcount: none, parameters: {WORK: [1, 4]}}"}));
  const Sweep& sweep = run.sweeps.at(1);
  std::vector<std::pair<std::int64_t, std::int64_t>> launches;
  for (const Row& row : sweep.rows) {
    if (row.status == Status::ok) launches.emplace_back(row.grid[0], row.dynamic_shared_bytes);
  }
  EXPECT_THAT(launches, ElementsAre(std::pair(32, 512), std::pair(16, 1024), std::pair(8, 512),
                                    std::pair(4, 1024)));
  EXPECT_EQ(sweep.rows[0].reason, "the registration skips it: two warps are too few");
  EXPECT_EQ(sweep.occupancy_api_threads, std::nullopt);
  EXPECT_THAT(sweep.warnings, IsEmpty());
  EXPECT_THAT(read_file(project.path("ended")), ::testing::StartsWith("1024\n4096\n"));
}

TEST_F(RegistrationInCpp, APlanNeedsNoLibraryAndInventsNoGrid) {
  const Result result = project.try_plan(config("scale"));
  EXPECT_THAT(result.out,
              AllOf(HasSubstr(R"("grid":null)"), HasSubstr("does not run the registration")));
  EXPECT_EQ(to_json(parse_run(result.out, {})), result.out);
  EXPECT_THAT(error(config("scale")), HasSubstr("k.yaml:7: the registration has no library"));
}

TEST_F(RegistrationInCpp, TheCommandLineNamesTheLibrary) {
  const std::string text = replace_all(wayward("nothing"), "lib.so", "elsewhere.so");
  EXPECT_THAT(error(text), HasSubstr("elsewhere.so does not exist"));
  EXPECT_TRUE(project.run(text, 0, {"--library", "lib.so"}).complete);
}

TEST_F(RegistrationInCpp, ItsOwnCheckRejectsARow) {
  const Sweep sweep = project.run(wayward("check")).sweeps.at(0);
  EXPECT_EQ(row_with(sweep, 128).status, Status::wrong_result);
  EXPECT_THAT(row_with(sweep, 128).reason, HasSubstr("the sum is off"));
  EXPECT_EQ(row_with(sweep, 64).status, Status::ok);
  EXPECT_THAT(sweep.warnings, IsEmpty());
}

TEST_F(RegistrationInCpp, WhateverItDoesWrongIsAnErrorAtItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"throw", "threw before its loop: mesh.dat is missing"},
      {"throw_int", "no std::exception"},
      {"throw_later", "threw in its loop, for block 128x1x1: no table for it"},
      {"abort", "before its loop, ended with signal 6 (Aborted)\n  the mesh is inside out"},
      {"exit", "before its loop, ended with exit status 0"},
      {"crash_later", "in its loop, for block 128x1x1, ended with signal 9"},
      {"check_crashes", "in its check, for block 128x1x1, ended with signal 9"},
      {"return", "returned before its loop"},
      {"break", "returned in its loop"},
      {"twice", "declares out twice"},
      {"empty", "declares in with 0 elements"},
      {"declare_later", "declares in inside its loop"},
      {"count", "sets the count of out to 9, but has declared 8"},
      {"sizes", "the size of out differs"},
      {"symbol", "no __constant__ or __device__ variable \"gain\""},
      {"some_symbols", "sets a symbol for only some"},
      {"unknown", "there is no m in `problem`; it has n"},
      {"narrow", "n is 100000, which does not fit"},
      {"no_grid", "sets no grid"},
      {"negative", "sets a grid of -1x1x1"},
      {"few", "passes 1 argument, but scale(float*, float const*, int) takes 3"},
      {"few_later", "passes 1 argument"},
      {"wide", "passes 8 bytes as argument 3"},
      {"float", "passes a floating number as argument 3"}};
  for (const auto& [how, message] : cases)
    EXPECT_THAT(error(wayward(how)), AllOf(HasSubstr("k.yaml:7: "), HasSubstr(message)));
  EXPECT_THAT(error(wayward("skip")),
              HasSubstr("k.yaml:6: the registration skips the baseline: never"));
}

TEST_F(RegistrationInCpp, AMistakeInTheConfigGetsItsRemedy) {
  EXPECT_THAT(error(config("{library: lib.so, name: scal}")), HasSubstr("Did you mean \"scale\"?"));
  EXPECT_THAT(error(config("{library: k.cu}")),
              HasSubstr("k.yaml:7: the library cannot be loaded"));
  EXPECT_THAT(error(config("lib.so")), HasSubstr("{library: "));
  EXPECT_THAT(error(scale_config({"registration: scale"})),
              HasSubstr("k.yaml:8: a kernel with a `registration` has no `args`"));
}

}  // namespace
}  // namespace launchtune::test
