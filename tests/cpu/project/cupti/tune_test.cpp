// `launchtune tune` and `apply`, with a scripted program and the scripted worker. Alone, the
// smallest block is the fastest.

#include "base/text.h"
#include "results/json/tuning_json.h"
#include "support/scripted_capture.h"

namespace launchtune::test {
namespace {

class Tune : public Capture {
 protected:
  Tune() {
    pretence.launches = 60;
    pretence.time_us = "100 + block.x";
    fs::remove(project.path("k.cu"));
  }

  Result with_program(std::vector<std::string> words, int status = 0,
                      const std::vector<std::string>& settings = {}) {
    project.write("pretence", bytes_of(nlohmann::json::to_cbor(pretence)));
    words.insert(words.end(), {"--", LAUNCHTUNE_SCRIPTED_CUDA_PROGRAM, "hello"});
    Result result = call(words, settings);
    EXPECT_EQ(result.status, status) << result.err;
    return result;
  }

  /// Returns what becomes of the kernel.
  TunedKernel tune(std::vector<std::string> options = {},
                   const std::vector<std::string>& settings = {}) {
    options.insert(options.begin(), {"tune", "--out", "t", "--force", "--budget", "none"});
    report = with_program(options, 0, settings).out;
    tuning = load_tuning(project.path("t"));
    return tuning.kernels.at(0);
  }

  /// A kernel whose code follows its cap, in a program that has its PTX.
  void use_hungry_kernel(const std::string& factor) {
    const std::string code =
        "__constant__ float rate;\n"
        "__global__ void scale(float* out, const float* in, int n) {\n"
        "  float x[40];\n"
        "  for (int k = 0; k < 40; ++k) x[k] = in[threadIdx.x + 32 * k];\n"
        "  for (int r = 0; r < n; ++r)\n"
        "    for (int k = 0; k < 40; ++k) x[k] = x[k] * " +
        factor +
        " + x[(k + 7) % 40];\n"
        "  for (int k = 0; k < 40; ++k) out[threadIdx.x + 32 * k] = x[k];\n"
        "}\n"
        "__global__ void other(float* out) { out[0] = sinf(rate * out[1]); }\n"
        "void start(float* p) { scale<<<4, 256>>>(p, p, 1000); }\n";
    use_source(code);
    pretence.launch.symbol = "_Z5scalePfPKfi";
    pretence.image = fatbin_of(code, {"-arch=sm_90"});
    pretence.memory.push_back({kFar, octets<float>({2}), {}, Place::Kind::device, "rate"});
    pretence.time_us = "100 + block.x - 50 * capped";
  }

  static std::int64_t block_of(const TunedKernel& kernel) {
    return kernel.swap ? kernel.swap->changes.at(0).block[0] : 0;
  }

  Tuning tuning;
  std::string report;
};

TEST_F(Tune, ItLeadsWithTheProgramsOwnTimesAndLeavesOrdinaryRuns) {
  const TunedKernel kernel = tune();
  EXPECT_EQ(block_of(kernel), 32);
  EXPECT_NEAR(tuning.kernel_time_ms.before, 60 * 0.356, 1e-6);
  EXPECT_NEAR(tuning.kernel_time_ms.after, 60 * 0.132, 1e-6);
  EXPECT_THAT(report,
              AllOf(HasSubstr("Kernel time: 21.4 ms before, 7920 us after: 2.70x faster"),
                    HasSubstr("Launch it with block 32 and grid 32"), Not(HasSubstr("\nhello"))));
  EXPECT_THAT(kernel.reason, HasSubstr("it has no PTX"));
  EXPECT_EQ(read_file(project.path("t/logs/first.out")), "hello\n");

  EXPECT_THAT(call({"export", "t"}).out, HasSubstr("block 32"));
  errors_of(0, {"bench", "t", "--out", "b"});
  EXPECT_THAT(errors_of(0, {"run", "t/kernels/001-scale.yaml", "--resume", "--out", "t/sweeps"}),
              HasSubstr("is finished"));
  EXPECT_THAT(read_file(project.path("t/checks/001-scale.yaml")), HasSubstr("Launch 30 of"));
}

TEST_F(Tune, TheProgramAndNotTheSweepPicksAmongTheFinalists) {
  pretence.time_us = "100 + abs(block.x - 64)";
  EXPECT_EQ(block_of(tune()), 64);
  EXPECT_THAT(call({"export", "t"}).out, HasSubstr("block 64"));
  EXPECT_THAT(call({"report", "t/run.json"}).out,
              HasSubstr("block 64 with no register cap, as chosen in"));
  EXPECT_EQ(call({"report", "t"}).out, report);
  EXPECT_EQ(call({"report", "t", "--format", "html"}).out,
            read_file(project.path("t/report.html")));
}

TEST_F(Tune, AGainThatVanishesInTheProgramIsNotKept) {
  pretence.time_us = "100 + block.x / 300";
  const TunedKernel kernel = tune();
  EXPECT_FALSE(kernel.changed);
  EXPECT_THAT(kernel.reason, HasSubstr("but in the program it changed the time by -0.7%"));
  EXPECT_THAT(report, HasSubstr("The program is no faster"));
  EXPECT_EQ(tuning.kernel_time_ms.after, tuning.kernel_time_ms.before);
  EXPECT_THAT(with_program({"apply", "t"}).err, HasSubstr("swapped 0 of 0"));
}

TEST_F(Tune, ASwapThatTheDriverIgnoresIsUnproven) {
  pretence.honours_swaps = false;
  const TunedKernel kernel = tune();
  EXPECT_FALSE(kernel.changed);
  EXPECT_GT(kernel.unproven_speedup, 2);
  EXPECT_THAT(kernel.reason, HasSubstr("unproven: the driver did not honour the swap"));
}

TEST_F(Tune, AChangeThatAltersTheResultIsDroppedForTheNextBest) {
  pretence.right_if = "block.x > 32 or launch != 7";
  EXPECT_EQ(block_of(tune()), 64);
  EXPECT_THAT(read_file(project.path("t/logs/failed.out")), HasSubstr("WRONG"));

  project.write("check.sh", "! grep -q WRONG && test -s \"$LAUNCHTUNE_OUTPUT\"\n");
  pretence.right_if = "block.x == 256";
  EXPECT_THAT(tune({"--check", "sh check.sh"}).reason,
              HasSubstr("the program failed with it: --check ended with exit status 1"));
}

TEST_F(Tune, AnotherExitStatusIsAFailureAndTheSameOneIsNot) {
  pretence.status = 5;
  pretence.wrong_status = 0;
  pretence.right_if = "block.x >= 64";
  EXPECT_EQ(block_of(tune({"--check", "true"})), 64);
  EXPECT_EQ(tuning.exit_status, 5);
  with_program({"apply", "t"}, 5);
}

TEST_F(Tune, ACapComesFromTheProgramsPtxAndShipsAsAPatch) {
  for (const bool uses_variable : {false, true}) {
    pretence.memory.resize(2);
    use_hungry_kernel(uses_variable ? "rate" : "0.5f");
    const TunedKernel kernel = tune({}, {"SCRIPT_FAST_MODULE=1"});
    ASSERT_TRUE(kernel.changed) << kernel.reason;
    const KernelChange& change = kernel.swap->changes[0];
    ASSERT_TRUE(change.maxnreg) << kernel.reason;
    EXPECT_EQ(change.replaces.empty(), !uses_variable);
    EXPECT_THAT(kernel.edits.at(0).places, ElementsAre("k.cu:2"));
    EXPECT_THAT(kernel.edits.at(1).places, ElementsAre("k.cu:10"));
    EXPECT_THAT(report, HasSubstr("before its name (in the patch)"));

    EXPECT_EQ(run_to_end({{*find_in_path("git"), "apply", "t/export/tuned.patch"}, project.path()})
                  .status,
              0);
    project.write("rebuilt.cubin", cubin_of(project.path("k.cu")));
    const Result checked = call({"export", "t", "--check", "rebuilt.cubin"});
    EXPECT_EQ(checked.status, 0) << checked.out;
  }
  project.write("t/" + tuning.kernels[0].swap->changes[0].cubin, "cut short");
  EXPECT_THAT(with_program({"apply", "t"}, 2).err, HasSubstr("not the code that was tuned"));
}

TEST_F(Tune, WithNoPtxASourceThatGivesTheProgramsCodeIsUsed) {
  use_hungry_kernel("0.5f");
  pretence.image.clear();
  const TunedKernel kernel = tune({}, {"SCRIPT_FAST_MODULE=1"});
  ASSERT_TRUE(kernel.changed) << kernel.reason;
  EXPECT_TRUE(kernel.swap->changes[0].maxnreg) << kernel.reason;
}

TEST_F(Tune, ApplyLeavesAloneAKernelWhoseCodeHasChanged) {
  tune();
  pretence.right_if = "block.x == 256";
  EXPECT_EQ(with_program({"apply", "t"}).out, "WRONG\nhello\n");  // so it was swapped
  use_source(replace_all(kScaleSource, "2 *", "3 *"));
  const Result result = with_program({"apply", "t"});
  EXPECT_EQ(result.out, "hello\n");
  EXPECT_THAT(result.err, HasSubstr("scale: left alone, since its code is not what was tuned"));
}

TEST_F(Tune, ItSaysWhatItSkippedAndWhy) {
  EXPECT_THAT(tune({"--max-size", "1KB"}).reason, HasSubstr("Raise --max-size"));
  project.environment.back() = "SCRIPT_RIGHT_IF=block.x == 256 and grid.x == 4";
  EXPECT_THAT(tune().reason, HasSubstr("its block is fixed"));
  pretence.launch.callers = {"/usr/lib/libcuda.so.1", "/opt/cuda/libcublasLt.so.13", "./solver"};
  EXPECT_EQ(tune().reason, "it belongs to a vendor library, libcublasLt.so.13");
  EXPECT_TRUE(fs::is_empty(project.path("t/kernels")));
}

TEST_F(Tune, BadInputIsRefusedAndNothingIsLost) {
  const auto refusal_of = [&](std::vector<std::string> options) {
    options.insert(options.begin(), "tune");
    return with_program(options, 2).err;
  };
  EXPECT_THAT(refusal_of({"--budget", "200"}), HasSubstr("is not a time"));
  EXPECT_THAT(refusal_of({"--check", "cat out | grep PASS"}), HasSubstr("needs a shell"));
  EXPECT_THAT(refusal_of({"--check", "./missing"}), HasSubstr("--check: \"./missing\" is not"));
  EXPECT_THAT(refusal_of({"--check", "false"}), HasSubstr("fails before anything is changed"));
  EXPECT_THAT(refusal_of({"--kernel", "scael"}), HasSubstr("scale"));
  EXPECT_THAT(refusal_of({"--source", "nowhere"}), HasSubstr("nowhere: there is no such"));
  EXPECT_THAT(errors_of(2, {"tune"}), HasSubstr("no program is given"));

  project.write("mine/kernels/precious.cu", "");
  EXPECT_THAT(refusal_of({"--out", "mine", "--force"}), HasSubstr("has other files"));
  project.write("mine/tune.json", "{\"lr\": 0.1}");
  EXPECT_THAT(refusal_of({"--out", "mine", "--force"}), HasSubstr("format is missing"));
  EXPECT_TRUE(fs::exists(project.path("mine/kernels/precious.cu")));

  refusal_of({"--out", "t", "--check", "false"});
  EXPECT_THAT(refusal_of({"--out", "t"}), HasSubstr("already there"));
  EXPECT_THAT(with_program({"apply", "t"}, 2).err, HasSubstr("was not finished"));
  EXPECT_THAT(with_program({"apply", "none"}, 2).err, HasSubstr("no such file"));
}

}  // namespace
}  // namespace launchtune::test
