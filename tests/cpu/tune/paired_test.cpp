// `bench --against`: an earlier bench's code, timed in turns with today's.

#include <fmt/core.h>

#include <random>

#include "base/text.h"
#include "results/analysis/comparison.h"
#include "support/scripted_cli.h"
#include "support/scripted_sweep.h"
#include "tune/benchmark.h"

namespace launchtune::test {
namespace {

class Against : public ScriptedCli {
 protected:
  Against() {
    project.environment.emplace_back("SCRIPT_BYTE_COST=0.001");
    errors_of(0, {"bench", "k.yaml", "--out", "base"});
  }

  /// What a bench against the base prints.
  std::string gate(int status, const std::vector<std::string>& settings = {}) {
    const Result result = call(
        {"bench", "k.yaml", "--out", "new", "--force", "--against", "base", "--threshold", "0.5%"},
        settings);
    EXPECT_EQ(result.status, status) << result.out << result.err;
    return result.out;
  }

  fs::path stored_file(const char* extension) {
    return project.path("base/code/" + stored("base").sweeps[0].shipped->code + extension);
  }
};

TEST_F(Against, ASlowerMachineCancelsAndOnePercentMoreWorkFails) {
  const std::vector<std::string> elsewhere{"SCRIPT_SLOWDOWN=1.3", "SCRIPT_MODEL=Another GPU"};
  EXPECT_THAT(gate(0, elsewhere),
              AllOf(HasSubstr("PASS: 1 unchanged"), HasSubstr("Paired: for 1 of 1"),
                    Not(HasSubstr("Warning"))));

  project.write("k.yaml", scale_config({"shared_bytes: 10"}));
  EXPECT_THAT(gate(1, {"SCRIPT_SLOWDOWN=0.7"}),
              AllOf(HasSubstr("FAIL: 1 slower"), HasSubstr("+1.0%")));
  const Result again = call({"compare", "base", "new", "--threshold", "0.5%", "--format", "json"});
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, HasSubstr(R"("paired": true)"));
}

TEST_F(Against, WithoutStoredCodeItFallsBackAndSaysSo) {
  write_file(stored_file(".cubin"), "damaged");
  EXPECT_THAT(gate(1, {"SCRIPT_SLOWDOWN=1.3"}),
              AllOf(HasSubstr("not paired"), HasSubstr("are damaged")));
  fs::remove_all(project.path("base/code"));
  EXPECT_THAT(gate(0), HasSubstr("the base's stored code is of no use"));

  const std::string code = stored("base").sweeps[0].shipped->code;
  project.write("base/run.json", replace_all(read_file(project.path("base/run.json")), code, ""));
  EXPECT_THAT(gate(0), HasSubstr("not paired: the base has no stored code"));
  errors_of(0, {"run", "k.yaml", "--out", "base", "--force"});
  EXPECT_THAT(gate(0), HasSubstr("not paired: the base has no stored code"));
}

TEST_F(Against, OtherBuffersCannotBeShared) {
  const std::string config = scale_config();
  project.write("k.yaml", replace_all(config, "count: n,", "count: n - 1,"));
  EXPECT_THAT(gate(0), HasSubstr("not paired: the base's code needs a larger"));
  project.write("k.yaml", replace_all(config, "access: write", "access: read_write"));
  EXPECT_THAT(gate(0), HasSubstr("not paired: its buffers have changed"));
}

TEST_F(Against, OldCodeThatFaultsDoesNotFailTheNew) {
  project.write("k.yaml", scale_config({"baseline: {block: 64}"}));
  EXPECT_THAT(gate(0, {"SCRIPT_ASSERT=256"}),
              HasSubstr("the base's code failed on today's buffers"));
  EXPECT_THAT(gate(1, {"SCRIPT_ASSERT=64"}), HasSubstr("FAIL: 1 broken"));
}

TEST_F(Against, MistakesAreRefusedBeforeAnythingIsTimed) {
  project.write("plan.json", call({"plan", "k.yaml", "--arch", "sm_90", "--json"}).out);
  EXPECT_THAT(errors_of(2, {"bench", "k.yaml", "--against", "plan.json"}),
              HasSubstr("this is a plan"));
  EXPECT_THAT(errors_of(2, {"bench", "k.yaml", "--against", "base", "--out", "base", "--force"}),
              HasSubstr("would replace this base"));
  errors_of(2, {"bench", "k.yaml", "--against", "nowhere"});
  errors_of(2, {"bench", "k.yaml", "--against", "base", "--threshold", "soon"});
  errors_of(2, {"bench", "k.yaml", "--threshold", "1%"});
  EXPECT_FALSE(fs::exists(project.path("launchtune-runs")));
}

TEST_F(Against, AReplacedBenchLeavesNoStaleCodeAndNoOtherFileIsRemoved) {
  const fs::path old = stored_file(".cubin");
  project.write("base/code/notes.json", "precious");
  project.write("k.yaml", scale_config({"baseline: {block: 64}"}));
  errors_of(0, {"bench", "k.yaml", "--out", "base", "--force"});
  EXPECT_FALSE(fs::exists(old));
  EXPECT_TRUE(fs::exists(stored_file(".cubin")));
  EXPECT_TRUE(fs::exists(project.path("base/code/notes.json")));
}

TEST_F(Against, JsonOnStandardOutputStaysJson) {
  const Result result = call({"bench", "k.yaml", "--against", "base", "--benchmark_format=json"});
  EXPECT_THAT(result.out, Not(HasSubstr("PASS")));
  EXPECT_THAT(result.err, HasSubstr("PASS"));
}

TEST(StoredCodeFiles, Format1OpensWhole) {
  const std::string name = "1f50fd728d6ac4c230547859680e7326";
  const StoredCode code = load_code(name, LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/code-format-1");
  EXPECT_EQ(code.module.entry, "stencil");
  EXPECT_EQ(code.launch.grid, (Dim3{256, 254, 1}));
  EXPECT_EQ(name_of(code), name);
}

class Nights : public ScriptedSweep {
 protected:
  Nights() {
    // Long launches need few samples, which keeps a thousand nights quick.
    script.time_us = [this](const Launch& launch) {
      const double outlier = random() % 50 == 0 ? std::uniform_real_distribution<>()(random) : 0;
      const bool is_new = launch.module == 0;
      return true_us * speed * (is_new ? work * luck : 1) *
             (std::normal_distribution<>(1, 0.004)(random) + outlier);
    };
    // Workers differ by 1%, and in one of twenty the new code alone is up to 50% slow.
    script.on_open = [this](const BufferSet&) {
      speed = drift * std::normal_distribution<>(1, 0.01)(random);
      luck = random() % 20 == 0 ? std::uniform_real_distribution<>(1, 1.5)(random) : 1;
    };
  }

  /// Each night's GPU drifts by 3%.
  StoredRun night() {
    drift = std::normal_distribution<>(1, 0.03)(random);
    WorkerPool pool([&] { return std::make_unique<ScriptedDevice>(script); }, 5);
    Benchmark bench(spec, nullptr, pool, queue, bases);
    bench.visit(0, 10, false);
    bench.finish();
    if (bases.empty()) save_codes(bench.codes(), project.path(""), false);
    return bench.take_run();
  }

  int failures_in(int nights, std::optional<double> threshold) {
    if (bases.empty()) bases.push_back({night(), project.path("")});
    int failures = 0;
    for (int i = 0; i < nights; ++i) {
      const StoredRun tonight = night();
      const Comparison result = compare(bases[0].run, "base", tonight, "new", {{threshold}});
      EXPECT_TRUE(result.pairs.at(0).shift->is_paired);
      failures += result.failures() > 0 ? 1 : 0;
    }
    return failures;
  }

  const Spec spec = load_spec({project.write("k.yaml", scale_config())});
  std::vector<BaseRun> bases;
  std::mt19937 random{1};
  double true_us = 1000;
  double work = 1;
  double drift = 1;
  double speed = 1;
  double luck = 1;
};

TEST_F(Nights, OutliersAndDriftRaiseNoFalseAlarmInAThousand) {
  EXPECT_EQ(failures_in(1000, std::nullopt), 0);
}

TEST_F(Nights, OnePercentMoreWorkFailsAtHalfAPercent) {
  failures_in(0, {});
  work = 1.01;
  EXPECT_GE(failures_in(50, 0.005), 47);
}

TEST_F(Nights, ACoarseTimerNeitherInventsNorHidesASlowdown) {
  script.timer_step_us = 1.024;
  true_us = 14.2;
  failures_in(0, {});
  work = 1.017;
  EXPECT_EQ(failures_in(3, std::nullopt), 0);
  work = 1.054;
  EXPECT_EQ(failures_in(3, std::nullopt), 3);
}

}  // namespace
}  // namespace launchtune::test
