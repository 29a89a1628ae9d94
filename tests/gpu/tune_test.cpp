// `launchtune tune` and `apply`, on whole programs.

#include "base/text.h"
#include "gpu/capturing.h"
#include "results/json/tuning_json.h"

namespace launchtune::test {
namespace {

class TuneOnGpu : public CaptureOnGpu {
 protected:
  Result with_program(std::vector<std::string> words) {
    words.emplace_back("--");
    words.insert(words.end(), program.begin(), program.end());
    Result result = project.launchtune(words);
    fmt::print("{}\n{}\n", result.err, result.out);
    EXPECT_EQ(result.status, 0);
    return result;
  }

  void tune_program(std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"tune", "--out", "tuned"});
    report = with_program(options).out;
    tuning = load_tuning(project.path("tuned"));
    fmt::print("{}", to_json(tuning));
  }

  /// It must print what it prints untuned.
  std::string notes_of_apply() {
    const Result result = with_program({"apply", "tuned"});
    EXPECT_EQ(result.out, usual_output);
    return result.err;
  }

  const TunedKernel& kernel(const std::string& name) {
    return tuning.kernels.at(std::ranges::find(tuning.kernels, name, &TunedKernel::name) -
                             tuning.kernels.begin());
  }

  void build_source(const std::string& code) {
    project.write("reactor.cu", code);
    // nvcc would pass the project's own path to a shell.
    const std::string copy = scratch.path() / "reactor.cu";
    const std::string built = binaries.path() / "program";
    write_file(copy, code);
    must_run({nvcc(), "-O2", "-arch=" + own_arch(), copy, "-o", built});
    use_program({built});
  }

  TempDir scratch;
  Tuning tuning;
};

TEST_F(TuneOnGpu, TheExampleGetsFasterAndItsPatchGivesTheWinners) {
  const std::string code = read_file(LAUNCHTUNE_SOURCE_DIR "/examples/reactor/reactor.cu");
  build_source(code);
  tune_program({"--check", "grep -q kept"});
  EXPECT_GT(tuning.kernel_time_ms.speedup_low, 1);
  EXPECT_TRUE(kernel("diffuse").changed);
  EXPECT_THAT(report, ContainsRegex("reactor.cu:[0-9]+ +Launch it with block"));
  ASSERT_TRUE(kernel("photograph").changed);
  EXPECT_NE(kernel("photograph").swap->changes[0].replaces, "");  // it reads a __constant__
  EXPECT_THAT(notes_of_apply(), ContainsRegex("swapped (2 of 2|3 of 3|4 of 4) "));
  EXPECT_EQ(project.launchtune({"bench", "tuned", "--out", "bench"}).status, 0);

  EXPECT_EQ(project.launchtune({"export", "tuned", "--check", program[0]}).status, 1);
  const Finished patched = run_to_end(
      {{find_in_path("git").value(), "apply", "tuned/export/tuned.patch"}, project.path()});
  ASSERT_EQ(patched.status, 0) << patched.output;
  build_source(read_file(project.path("reactor.cu")));
  const Result checked = project.launchtune({"export", "tuned", "--check", program[0]});
  EXPECT_EQ(checked.status, 0) << checked.out;

  build_source(replace_all(code, "= exposure * light", "= exposure * fabsf(light)"));
  EXPECT_THAT(notes_of_apply(), AllOf(HasSubstr("photograph: left alone, since its code is not"),
                                      Not(HasSubstr("diffuse:"))));
}

TEST_F(TuneOnGpu, EachKindOfLaunchIsSwappedAndAWrongResultIsTracedToItsKernel) {
  build("swapped", "-O2", own_arch());
  tune_program();
  for (const char* name : {"in_graph", "by_config", "told_its_block"}) {
    ASSERT_TRUE(kernel(name).changed) << name;
    EXPECT_GT(kernel(name).time_ms.speedup_low, 1.5) << name;
  }
  const TunedKernel& treacherous = kernel("treacherous");
  EXPECT_TRUE(!treacherous.changed || treacherous.swap->changes[0].block == (Dim3{32, 1, 1}));
  EXPECT_THAT(read_file(project.path("tuned/logs/failed.out")), HasSubstr("FAIL"));
  EXPECT_EQ(usual_output, "PASS\n");
  notes_of_apply();
}

TEST_F(TuneOnGpu, AKernelThatAssumesItsBlockKeepsIt) {
  build("first_launch", "-O2", own_arch());
  tune_program();
  const TunedKernel& relax = kernel("relax");
  EXPECT_TRUE(!relax.changed || relax.swap->changes[0].block == (Dim3{256, 1, 1}));
  EXPECT_THAT(relax.reason, HasSubstr("its block is fixed"));
  notes_of_apply();
}

TEST_F(TuneOnGpu, ChildProcessesThatShareTheGpuAreFollowed) {
  build("ranks", "-O2", own_arch());
  tune_program();
  const TunedKernel& accumulate = kernel("accumulate");
  EXPECT_EQ(accumulate.launches, 80);
  EXPECT_TRUE(accumulate.changed);
  EXPECT_GT(accumulate.time_ms.speedup_low, 1.2);
  EXPECT_EQ(usual_output, "PASS\n");
  notes_of_apply();
}

TEST_F(TuneOnGpu, ACuPyProgram) {
  constexpr int kMissing = 77;
  const std::vector<std::string> words{find_in_path("python3").value_or("/bin/false"),
                                       kPrograms + "from_python.py", "cupy", "40"};
  if (!find_in_path("python3") || run_to_end({words}).status == kMissing)
    GTEST_SKIP() << "CuPy is not installed.";
  use_program(words);
  tune_program({"--kernel", "scale"});
  EXPECT_TRUE(kernel("scale").changed);
  EXPECT_GT(kernel("scale").time_ms.speedup_low, 1.1);
  EXPECT_THAT(notes_of_apply(), HasSubstr("swapped 1 of 1 "));
}

}  // namespace
}  // namespace launchtune::test
