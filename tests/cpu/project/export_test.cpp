// What `launchtune export` chooses, and what its files say.

#include <fmt/core.h>

#include "base/text.h"
#include "support/exporting.h"

namespace launchtune::test {
namespace {

const std::string kShow =
    "const auto show = [](const tuned::Launch& l) { std::printf(\"%u %u %zu %d;\", l.grid.x, "
    "l.block.x, l.shared_bytes, l.carveout_percent); };";

class Export : public Exporting {
 protected:
  /// `chain` and its copy `other`, in one file. Each is fastest in the module of its own problem
  /// size.
  void store_neighbours(const std::string& sweep, double other_loses) {
    const std::string defaults = "#ifndef B1\n#define B1\n#endif\n#ifndef B2\n#define B2\n#endif\n";
    project.write("k.cu", defaults + chain_source("B1") +
                              replace_all(chain_source("B2"), "chain(", "other(") + kScaleSource);
    script.time_us = [=](const Launch& launch) {
      const bool is_other = launch.grid[0] == 8;
      return launch.module == (is_other ? 2U : 1U) ? 100.0 : is_other ? 100 * other_loses : 150.0;
    };
    const auto kernel = [&](const char* name, const char* macro, const char* problem) {
      return scale_config({name, macro, problem, kChainArguments, sweep, "measure: {ladder: off}"});
    };
    store(kernel("name: chain", "bounds_macro: B1", "problem: {n: 1024}") +
          kernel("name: other", "bounds_macro: B2", "problem: {n: 2048}").substr(9));
  }
};

TEST_F(Export, TheHeaderGivesEachMeasuredSizeItsWinnerAndTheRestTheBaseline) {
  script.time_us = [](const Launch& launch) {
    const bool large = launch.grid[0] * launch.block[0] > 2000;
    return launch.block[0] == (large ? 128 : 64) ? 100.0 : 120.0;
  };
  store(scale_config({"problem: {n: [1000, 9000]}", "shared_bytes: 4 * block.threads + grid.x"}));
  EXPECT_THAT(export_runs().out,
              AllOf(HasSubstr("n=9000: block 128 with no register cap: 100 us, 1.20x"),
                    HasSubstr("fall back to the baseline's block, 256")));
  const std::string statements = kShow + R"(using namespace tuned::scale;
    static_assert(baseline.block.x == 256 && config(80, 1000).basis != tuned::Basis::measured);
    for (const int n : {1000, 9000, 5000}) show(launch(config(90, n), n));
    show(launch(config(80, 1000), 1000));)";
  EXPECT_EQ(print_with_header(statements),
            "16 64 272 -1;71 128 583 -1;20 256 1044 -1;4 256 1028 -1;");
  EXPECT_EQ(print_with_header(statements, {"-DLAUNCHTUNE_TUNED_FOR=0"}),
            "4 256 1028 -1;36 256 1060 -1;20 256 1044 -1;4 256 1028 -1;");
}

TEST_F(Export, TheHeadersArithmeticIsTheConfigs) {
  const std::vector<std::string> formulas{"50 + (3 - n) // 4 + (3 - n) % 5",
                                          "ceil_div(n, 7) + ceil_div(-n, 9) + 20",
                                          "n * 3 / 3",
                                          "2 ** (n % 5) + (n << 2) + (-n >> 1)",
                                          "min(n, 9, block.x) + max(2.0, n)",
                                          "floor(sqrt(n)) + ceil(n / 8) + abs(5 - n)",
                                          "n if 3 < n <= 20 and not n == 7 else 1",
                                          "(n > 9 or T == 'a \"b') + (F * 4 // 1)",
                                          "floor(3 + sin(n) + cos(n)) + floor(n * 1e-1 % 0.7 * 9)"};
  std::string config = "kernels:\n";
  std::string statements;
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    config +=
        scale_config({fmt::format("name: {} k", i), "entry: scale", "problem: {n: 1}",
                      "shared_bytes: " + formulas[i],
                      "baseline: {block: 64, parameters: {T: a \"b\", F: 0.5f}}",
                      "sweep: {block: 64, maxrregcount: none, parameters: {T: a \"b\", F: 0.5f}}"})
            .substr(9);
    statements += fmt::format(
        "for (int n = 1; n <= 30; ++n) std::printf(\"%zu \", launch(tuned::k{}_k::any_size, "
        "n).shared_bytes);",
        i);
  }
  store(config);
  ASSERT_EQ(export_runs().status, 0);
  std::string expected;
  for (const Sweep& sweep :
       parse_run(project.try_plan(replace_all(config, "{n: 1}", "{n: {from: 1, to: 30}}")).out, {})
           .sweeps)
    expected += fmt::format("{} ", sweep.rows.at(0).dynamic_shared_bytes);
  EXPECT_EQ(print_with_header(statements), expected);
}

TEST_F(Export, CodeThatIsBuiltForOneBlockNeverFallsBackToAnother) {
  project.write("k.cu", chain_source("LAUNCHTUNE_BOUNDS_chain"));
  make_fastest(2, 128);
  store(scale_config({"name: chain", kChainArguments,
                      "compile: {define: {LAUNCHTUNE_BOUNDS_chain: ''}}",
                      "sweep: {block: 128, min_blocks: [2, 6]}"}));
  EXPECT_THAT(export_runs().out, AllOf(HasSubstr("block 128 with __launch_bounds__(128, 6)"),
                                       HasSubstr("Other sizes and GPUs get block 128")));
  EXPECT_EQ(print_with_header(R"(std::printf("%u", tuned::chain::config(80, 5).block.x);)"), "128");
}

TEST_F(Export, SizesThatWantDifferentCodeShareTheLeastCostly) {
  project.write("k.cu", chain_source(""));
  script.time_us = [](const Launch& launch) {
    return (launch.grid[0] == 4 ? std::array{130.0, 100.0, 104.0} : std::array{130.0, 150.0, 100.0})
        .at(launch.module);
  };
  store(scale_config({"name: chain", kChainArguments, "problem: {n: [1024, 4096]}",
                      "sweep: {block: 256, maxrregcount: [none, 40, 64]}"}));
  EXPECT_THAT(export_runs().out, HasSubstr("n=1024: block 256 with -maxrregcount=64: 104 us, 1.25x "
                                           "the baseline's speed; 4.0% slower than"));
}

TEST_F(Export, KernelsOfOneFileThatNeedDifferentCapsAreReported) {
  store_neighbours("sweep: {block: 256, maxrregcount: [none, 40, 64]}", 1.1);
  const Result refused = export_runs();
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.out, AllOf(HasSubstr("In k.cu, chain is best with -maxrregcount=40 and other "
                                           "is best with -maxrregcount=64"),
                                 HasSubstr("makes other 10% slower"), HasSubstr("min_blocks")));
  EXPECT_FALSE(fs::exists(project.path("tuned")));
  EXPECT_THAT(export_runs({"run", "--compromise"}).out,
              HasSubstr("-maxrregcount=40 also reaches scale"));
  EXPECT_THAT(exported("tuned.cmake"), AllOf(HasSubstr("[=[../k.cu]=]"),
                                             HasSubstr("-maxrregcount=40"), Not(HasSubstr("=64"))));
  EXPECT_THAT(export_runs({"run", "--kernel", "other"}).out,
              HasSubstr("-maxrregcount=64 also reaches chain, scale"));
}

TEST_F(Export, ACommonCapThatCostsLittleIsTakenAndSaid) {
  store_neighbours("sweep: {block: 256, maxrregcount: [none, 40, 64]}", 1.015);
  const Result result = export_runs();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(
      result.out,
      HasSubstr("The best for all, -maxrregcount=40, makes other 1.5% slower. It is exported."));
}

TEST_F(Export, BoundsGiveKernelsOfOneFileTheirOwnLimits) {
  store_neighbours("sweep: {block: 256, min_blocks: [4, 6]}", 1.5);
  ASSERT_EQ(export_runs().status, 0);
  EXPECT_THAT(exported("tuned_macros.h"), AllOf(HasSubstr("#define B1 __launch_bounds__(256,4)"),
                                                HasSubstr("#define B2 __launch_bounds__(256,6)")));
  EXPECT_THAT(exported("tuned.cmake"), Not(HasSubstr("maxrregcount")));
  ASSERT_EQ(build("#include \"k.cu\"", {"-c", "-arch=sm_90", "-DLAUNCHTUNE_EXPORT_BEGIN=1",
                                        "--pre-include=tuned_macros.h"}),
            "");
  EXPECT_EQ(export_runs({"run", "--check", "app"}).status, 0);
}

TEST_F(Export, ACapOverBoundsGoesOutWithItsFlag) {
  project.write("k.cu", chain_source("__launch_bounds__(256, 2)"));
  make_fastest(1, 256);
  store(scale_config({"name: chain", kChainArguments, "baseline: {block: 256, maxrregcount: 99}",
                      "sweep: {block: 256, maxrregcount: 40, override_bounds: true}"}));
  EXPECT_THAT(export_runs().out, HasSubstr("Take -maxrregcount=99 off k.cu in your own build"));
  EXPECT_THAT(exported("tuned.cmake"),
              HasSubstr("-Xptxas=--override-directive-values\n      -maxrregcount=40"));
  EXPECT_THAT(exported("tuned.json"), HasSubstr(R"("mechanism": "maxrregcount_over_bounds")"));
}

TEST_F(Export, ArchitecturesStandSideBySideAndTheNewestRunCounts) {
  StoredRun older = store(scale_config(), "old");
  older.started = "2020-01-01T00:00:00Z";
  project.write("old/run.json", to_json(older));
  older.environment.arch = "sm_80";
  project.write("ampere/run.json", to_json(older));
  make_fastest(0, 128);
  store(scale_config());
  EXPECT_THAT(export_runs({"run", "old", "ampere"}).err,
              HasSubstr("old: scale n=100000 is also in a newer run"));
  EXPECT_EQ(
      print_with_header(
          R"(for (const int arch : {75, 80, 90}) std::printf("%u ", tuned::scale::config(arch, 100000).block.x);)"),
      "256 64 128 ");

  project.write("k.cu", kScaleSource + "\n");
  store(scale_config(), "edited");
  EXPECT_THAT(export_runs({"edited", "ampere"}).err, HasSubstr("another version of its source"));
}

TEST_F(Export, AWinningStepGoesOutWithItsPaddingAndCarveOut) {
  script.time_us = [](const Launch& launch) {
    return resident_blocks(launch) == 2 ? 100.0 : 300.0;
  };
  const Sweep sweep =
      store(scale_config({"problem: {n: 1048576}", "sweep: {block: 256, maxrregcount: none}",
                          "measure: {ladder: full}"}))
          .sweeps.at(0);
  ASSERT_EQ(export_runs().status, 0);
  const Ladder& ladder = sweep.ladders.at(0);
  EXPECT_EQ(print_with_header(
                kShow +
                "for (const int n : {1048576, 256}) show(launch(tuned::scale::config(90, n), n));"),
            fmt::format("4096 256 {} {};1 256 0 -1;", ladder.steps.at(1).dynamic_shared_bytes,
                        ladder.carveout_percent.value()));
}

TEST_F(Export, EveryStoredFormatIsExported) {
  for (const fs::directory_entry& fixture :
       fs::directory_iterator(LAUNCHTUNE_SOURCE_DIR "/tests/fixtures")) {
    if (fixture.path().extension() != ".json") continue;
    const Result result = export_runs({fixture.path(), "--compromise"});
    EXPECT_EQ(result.status, 0) << fixture.path() << result.out << result.err;
    EXPECT_EQ(print_with_header(""), "") << fixture.path();
  }
}

TEST_F(Export, RefusesWhatIsNoWinnerAndReplacesOnlyItsOwnFiles) {
  project.write("plan.json", project.try_plan(scale_config()).out);
  EXPECT_THAT(export_runs({"plan.json"}).err, HasSubstr("add --baseline"));
  ASSERT_EQ(export_runs({"plan.json", "--baseline"}).status, 0);
  EXPECT_EQ(print_with_header(kShow + "show(tuned::scale::launch(1000));"), "4 256 0 -1;");

  StoredRun stored = store(scale_config());
  EXPECT_THAT(export_runs({"run", "--kernel", "scal"}).err, HasSubstr("Did you mean"));
  EXPECT_EQ(export_runs({"run", "--name", "a-b"}).status, 2);
  const std::string before = exported("tuned.h");
  project.write("tuned/tuned.json", "mine");
  EXPECT_THAT(export_runs().err, HasSubstr("tuned.json: this file is not from an export"));
  EXPECT_EQ(exported("tuned.h"), before);

  stored.sweeps[0].rows[0].flags.emplace_back("-O3)\nmessage(hacked");
  project.write("run/run.json", to_json(stored));
  EXPECT_THAT(export_runs().err, HasSubstr("which no config can give"));
  stored.sweeps[0].verdict.reset();
  stored.sweeps[0].ladders.clear();
  stored.sweeps[0].diagnoses.clear();
  project.write("run/run.json", to_json(stored));
  EXPECT_THAT(export_runs().out, HasSubstr("has no valid configuration"));
  stored.complete = false;
  project.write("run/run.json", to_json(stored));
  EXPECT_THAT(export_runs().err, HasSubstr("stopped before its end"));
}

}  // namespace
}  // namespace launchtune::test
