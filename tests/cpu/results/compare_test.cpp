#include <random>

#include "results/report/comparison.h"
#include "results/report/formats.h"
#include "support/benches.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

class Comparing : public ::testing::Test {
 protected:
  Comparison result() { return compare(base, "base", next, "new", options); }
  std::string text() { return to_text(result()); }
  std::string refusal() {
    return input_error_of([&] { result(); });
  }

  std::vector<Change> changes() {
    std::vector<Change> all;
    for (const Pair& pair : result().pairs) all.push_back(pair.change);
    return all;
  }

  /// A full run in which blocks 256 (the baseline), 128 and 64 take these times.
  static StoredRun swept(double at_256, double at_128, double at_64) {
    return run_with({judged({timed_row(256, {}, 1, at_256), timed_row(128, {}, 0.5, at_128),
                             timed_row(64, {}, 0.25, at_64)})});
  }

  StoredRun base = run_with({retimed_at("a", 100), retimed_at("b", 100)});
  StoredRun next = base;
  CompareOptions options;
};

TEST_F(Comparing, ARowThatNowFailsIsFoundWhateverTheOrderOfItsParameters) {
  base = next = swept(100, 110, 120);
  for (Row& row : base.sweeps[0].rows) row.configuration.parameters = {{"A", 1}, {"B", 2}};
  for (Row& row : next.sweeps[0].rows) row.configuration.parameters = {{"B", 2}, {"A", 1}};
  break_row(next.sweeps[0].rows[2], Status::wrong_result);
  EXPECT_THAT(result().warnings,
              Contains(HasSubstr("1 configuration that worked in the base and now fails")));
}

TEST_F(Comparing, ASlowdownMustPassBothTheThresholdAndTheNoise) {
  next.sweeps = {retimed_at("a", 102.9), retimed_at("b", 103.5)};
  EXPECT_THAT(changes(), ElementsAre(Change::same, Change::slower));
  next.sweeps = {retimed_at("a", 80), retimed("b", {98, 100, 104, 107, 108})};
  EXPECT_THAT(changes(), ElementsAre(Change::faster, Change::doubtful));
  EXPECT_EQ(result().failures(), 0);
  options.strict = true;
  EXPECT_EQ(result().failures(), 1);
}

TEST_F(Comparing, OneStrayWorkerHidesNoSlowdownInEitherRun) {
  for (const double stray : {40.0, 150.0, 400.0}) {
    base.sweeps = {retimed_at("a", 100), retimed("b", {100, 100.1, 99.9, 100, stray})};
    next.sweeps = {retimed("a", {110, 110.1, 109.9, 110, stray}), retimed_at("b", 110)};
    EXPECT_THAT(changes(), ElementsAre(Change::slower, Change::slower)) << stray;
  }
}

TEST_F(Comparing, ARunTooNoisyToBeABaseFailsStrictly) {
  next.sweeps[0] = retimed("a", {70, 85, 100, 140, 200});
  EXPECT_THAT(text(), AllOf(HasSubstr("PASS"), HasSubstr("The new run knows the time of a only")));
  options.strict = true;
  EXPECT_EQ(result().failures(), 1);
  std::swap(base, next);
  EXPECT_THAT(text(), HasSubstr("The base knows the time of a only"));
}

TEST_F(Comparing, WarnsOfRunsThatWereSampledDifferently) {
  next.sweeps[0].sampling = {16, 0.032, 1};
  next.sweeps[1].sampling = {1, 1.024, 5};
  EXPECT_THAT(
      result().warnings,
      ElementsAre(HasSubstr("a was sampled in 16 placements of its buffers, and the base in 1"),
                  HasSubstr("b was sampled with 5 readings for each sample")));
  base.sweeps[0].sampling = {12, 0.032, 2};
  base.sweeps[1].sampling = {1, 1.024, 4};
  EXPECT_THAT(result().warnings, IsEmpty());
}

TEST_F(Comparing, AStoredRunThatWouldOpenTheGateIsRefused) {
  const auto refusal_of = [](const StoredRun& run) {
    return input_error_of([&] { parse_run(to_json(run), Location::of_file("run.json")); });
  };
  next.sweeps[0].regression_threshold = 1e9;
  EXPECT_THAT(refusal_of(next), HasSubstr("regression_threshold"));
  EXPECT_THAT(refusal_of(run_with({retimed_at("a", 100), retimed_at("a", 200)})),
              HasSubstr("differ in their kernel or their problem"));
  base.sweeps[0].shipped->code = "../other";
  EXPECT_THAT(refusal_of(base), HasSubstr("shipped.code"));
}

TEST_F(Comparing, SaysWhenASampleLacksTheOtherRunsWinner) {
  base = next = swept(100, 80, 90);
  next.sweeps[0].search = {"model", 1, "3", 500};
  EXPECT_THAT(result().warnings, Not(Contains(HasSubstr("sample"))));
  next.sweeps[0].rows[1].configuration.block[0] = 96;
  EXPECT_THAT(result().warnings, Contains(HasSubstr("its sample lacks")));
  std::swap(base, next);
  EXPECT_THAT(result().warnings, Contains(HasSubstr("its sample lacks")));
}

TEST_F(Comparing, ManySharpSamplesDoNotOutweighTheSpreadBetweenWorkers) {
  next.sweeps[0] = retimed("a", {98, 105, 112});
  next.sweeps[0].rows[0].time = {105, 104.99, 105.01, true, std::vector(1000, 105.0)};
  EXPECT_EQ(changes()[0], Change::doubtful);
}

TEST_F(Comparing, AThresholdComesFromTheFlagsAndThenTheConfig) {
  next.sweeps = {retimed_at("a", 106), retimed_at("b", 106)};
  next.sweeps[0].regression_threshold = 0.08;
  EXPECT_THAT(changes(), ElementsAre(Change::same, Change::slower));
  options.thresholds = {0.05, {{"b", 0.07}}};
  EXPECT_THAT(changes(), ElementsAre(Change::slower, Change::same));
  options.thresholds.by_kernel["bb"] = 1;
  EXPECT_THAT(refusal(), HasSubstr("neither run has a kernel \"bb\""));
}

TEST_F(Comparing, NoiseRarelyFailsManyKernelsAndFivePercentAlwaysFailsOne) {
  std::mt19937 random(3);
  const auto noisy = [&](double deviation, double first_us) {
    std::normal_distribution<double> noise(1, deviation);
    std::vector<Sweep> sweeps;
    for (int kernel = 0; kernel < 20; ++kernel) {
      std::vector<double> workers(5);
      for (double& us : workers) us = (kernel == 0 ? first_us : 100) * noise(random);
      sweeps.push_back(retimed(std::to_string(kernel), workers));
    }
    return run_with(sweeps);
  };
  int alarms = 0;
  for (int trial = 0; trial < 60; ++trial) {
    base =
        noisy(0.04, 100);  // so noisy that the threshold alone would fail nine comparisons in ten
    next = noisy(0.04, 100);
    if (result().failures() > 0) ++alarms;
    base = noisy(0.005, 100);
    next = noisy(0.005, 105);
    ASSERT_EQ(result().failures(), 1);
  }
  EXPECT_LE(alarms, 6);
}

TEST_F(Comparing, WhatVanishesOrBreaksFails) {
  next.sweeps = {retimed_at("b", 100), retimed_at("c", 100)};
  EXPECT_THAT(changes(), ElementsAre(Change::vanished, Change::same, Change::added));
  next = base;
  for (const Status status : {Status::wrong_result, Status::crashed, Status::timed_out,
                              Status::compile_error, Status::unlaunchable, Status::not_measured}) {
    break_row(next.sweeps[0].rows[0], status);
    EXPECT_THAT(text(), AllOf(HasSubstr("FAIL: 1 broken"), HasSubstr(name_of(status))));
  }
  std::swap(base, next);
  EXPECT_THAT(text(), HasSubstr("PASS: 1 mended"));
  next = base;
  EXPECT_THAT(text(), AllOf(HasSubstr("FAIL"), HasSubstr("It failed in the base too")));
}

TEST_F(Comparing, NothingPassesWhenNothingRan) {
  next.complete = false;
  EXPECT_THAT(text(), AllOf(HasSubstr("FAIL"), HasSubstr("stopped before its end")));
  next = run_with({});
  EXPECT_EQ(result().failures(), 2);
  std::swap(base, next);
  EXPECT_THAT(refusal(), HasSubstr("base: nothing can be compared"));
  base = next;
  base.complete = false;
  EXPECT_THAT(refusal(), HasSubstr("the base was stopped"));
  base.complete = true;
  next.kind = RunKind::plan;
  EXPECT_THAT(refusal(), HasSubstr("new: this is a plan"));
}

TEST_F(Comparing, AnOutputThatMovesFailsUnlessItsInputsDidToo) {
  base.sweeps[0].outputs = {"inputs", {{"out", 10, -5, 2, 0.1}}};
  for (const OutputDigest& moved :
       {OutputDigest{"out", 9, -5, 2, 0.1}, {"out", 10, -5.2, 2, 0.1}, {"out", 10, -5, -2, 0.1}}) {
    next.sweeps[0].outputs = {"inputs", {moved}};
    EXPECT_EQ(changes()[0], Change::other_output);
  }
  options.other_outputs = true;
  EXPECT_THAT(text(), AllOf(HasSubstr("PASS"), HasSubstr("Its output out has changed")));
  options = {};
  next.sweeps[0].outputs->inputs = "others";
  EXPECT_THAT(text(), AllOf(HasSubstr("PASS"), HasSubstr("Changed: the inputs")));
  next.sweeps[0].outputs = {"inputs", {{"out", 10, -5.09, 2.09, 0.1}}};
  EXPECT_EQ(changes()[0], Change::same);
}

TEST_F(Comparing, OtherModelsAndCachesAreRefusedAndOtherCardsWarnedOf) {
  next.sweeps[0].gpu_uuid = "GPU-2";
  EXPECT_THAT(result().warnings, ElementsAre(HasSubstr("different cards of the same model")));
  next.sweeps[1].cache = "warm";
  EXPECT_THAT(refusal(),
              AllOf(HasSubstr("b was timed with a warm cache"), HasSubstr("--allow cache")));
  next.environment.gpu = "GPU B";
  EXPECT_THAT(refusal(), AllOf(HasSubstr("GPU B"), HasSubstr("--allow gpu")));
  options.other_gpu = options.other_cache = true;
  EXPECT_THAT(result().warnings, ElementsAre(HasSubstr("GPUs differ"), HasSubstr("warm cache")));
}

TEST_F(Comparing, ItSaysWhatChangedWithTheTime) {
  base = swept(120, 100, 110);
  next = swept(120, 115, 104);
  Row& winner = next.sweeps[0].rows[1];
  winner.resources = {"nvrtc", "other", 48, false, 16};
  winner.residency->occupancy = 0.375;
  next.environment.driver = "590";
  next.environment.toolkit = "13.1";
  EXPECT_THAT(changes(), ElementsAre(Change::same, Change::slower));
  for (const char* part :
       {"registers 32 -> 48", "spill stores 0 -> 16", "the code", "occupancy 50% -> 38%",
        "knee 50% -> 25%", "driver 580 -> 590", "toolkit 13.0 -> 13.1",
        "no longer the best: it is 11% slower than block 64"}) {
    EXPECT_THAT(text(), HasSubstr(part));
  }
  options.only = Role::baseline;
  EXPECT_EQ(result().failures(), 0);
}

TEST_F(Comparing, ABenchIsHeldAgainstItsOwnRowOfARun) {
  base = swept(120, 100, 110);
  next = run_with({retimed_at("k", 121)});
  EXPECT_THAT(changes(), ElementsAre(Change::same));
  std::swap(base, next);
  EXPECT_THAT(text(), AllOf(HasSubstr("PASS"), HasSubstr("no longer the best")));
  base.sweeps[0].shipped->carveout_percent = 8;  // a step of a ladder, which the run has not timed
  EXPECT_THAT(changes(), ElementsAre(Change::vanished));
}

TEST_F(Comparing, ADisturbedGpuIsAWarningUnlessStrict) {
  next.sweeps[0].conditions = Conditions{.disturbed = true};
  EXPECT_THAT(text(), AllOf(HasSubstr("PASS"), HasSubstr("Warning: The GPU was disturbed")));
  options.strict = true;
  EXPECT_THAT(to_junit(result()), HasSubstr("tests=\"3\" failures=\"1\""));
}

TEST_F(Comparing, NamesStayTextInMarkdown) {
  base.sweeps[0].kernel = "@team | <img> [a](b)";
  EXPECT_THAT(to_markdown(result()), HasSubstr("| @&#8203;team \\| &lt;img&gt; \\[a\\](b) |"));
}

TEST(RunJson, Format1BenchOpensWhole) {
  const fs::path fixture = LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/nightly/run-format-1-bench.json";
  const StoredRun run = load_run(fixture);
  EXPECT_EQ(to_json(run), read_file(fixture));
  EXPECT_THAT(to_text_report(run, 10),
              HasSubstr("The shipped configuration (block 256, no cap) takes 152 us"));
  EXPECT_EQ(compare(run, "", run, "", {}).failures(), 0);
}

TEST(RunJson, ADamagedBenchIsComparedOrRefused) {
  StoredRun base = run_with({retimed_at("a", 100), retimed_at("b", 50)});
  base.sweeps[0].outputs = {"inputs", {{"out", 10, -5, 2, 0.1}}};
  const std::string text = to_json(base);
  const std::vector<std::string> values{"null",        "-1",       "0",       "7",  "1e300",
                                        "\"planned\"", "\"plan\"", "\"run\"", "[]", "false"};
  std::mt19937 random(8);
  int compared = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    std::string damaged = text;
    const std::size_t at = damaged.find_first_of(":[", random() % (text.size() - 30)) + 1;
    damaged.replace(at, damaged.find_first_of(",}", at) - at, values[random() % values.size()]);
    input_error_of([&] {
      const StoredRun next = parse_run(damaged, {});
      const Comparison result = compare(base, "", next, "", {});
      EXPECT_NE(to_text(result) + to_json(result) + to_junit(result) + to_text_report(next, 1), "");
      ++compared;
    });
  }
  EXPECT_GT(compared, 100);
}

using PlanGate = ScriptedCli;

TEST_F(PlanGate, FailsOnSpillsAndOnLostOccupancyWithNoGpu) {
  project.write("k.cu", chain_source(""));
  const auto plan = [&](const std::string& name, const std::string& key) {
    project.write(name, project
                            .try_plan(scale_config({"name: chain", kChainArguments,
                                                    "baseline: {block: 256, maxrregcount: 80}",
                                                    "sweep: {block: 256, maxrregcount: 80}", key}))
                            .out);
  };
  plan("base.json", "threads: n");
  plan("spills.json", "baseline: {block: 256, maxrregcount: 32}");
  plan("crowded.json", "shared_bytes: 100000");
  plan("impossible.json", "shared_bytes: 1000000");
  project.program = LAUNCHTUNE_PROGRAM;
  const auto gate = [&](const std::string& before, const std::string& after) {
    const Result result = call({"compare", before, after});
    return std::to_string(result.status) + " " + result.out;
  };
  EXPECT_THAT(gate("base.json", "base.json"), HasSubstr("0 PASS: 1 unchanged. These are plans"));
  EXPECT_THAT(gate("base.json", "spills.json"),
              AllOf(HasSubstr("1 FAIL: 1 more spills"), HasSubstr("spill stores 0 -> ")));
  EXPECT_THAT(gate("base.json", "crowded.json"),
              AllOf(HasSubstr("1 FAIL: 1 lower occupancy"), HasSubstr("38% -> 25%")));
  EXPECT_THAT(gate("base.json", "impossible.json"), HasSubstr("1 FAIL: 1 broken"));
  EXPECT_THAT(gate("crowded.json", "base.json"), HasSubstr("0 PASS"));

  project.write("other.json", call({"plan", "k.yaml", "--arch", "sm_86", "--json"}).out);
  EXPECT_THAT(errors_of(2, {"compare", "base.json", "other.json"}),
              HasSubstr("the base is for sm_90"));
  EXPECT_THAT(errors_of(2, {"compare", "base.json", "base.json", "--threshold", "3"}),
              HasSubstr("300% is out of range"));
}

TEST_F(PlanGate, JudgesAStoredRunsWinners) {
  errors_of(0, {"run", "k.yaml", "--out", "tuned"});
  project.write("base.json", project.try_plan(scale_config()).out);
  project.write(
      "new.json",
      project.try_plan(scale_config({"shared_bytes: 20000"})).out);  // it crowds small blocks alone
  errors_of(0, {"compare", "base.json", "new.json"});
  errors_of(1, {"compare", "base.json", "new.json", "--winners", "tuned"});
  project.write("new.json", project.try_plan(scale_config({"sweep: {block: 256}"})).out);
  EXPECT_THAT(call({"compare", "base.json", "new.json", "--winners", "tuned"}).out,
              HasSubstr("FAIL: 1 vanished"));
}

}  // namespace
}  // namespace launchtune::test
