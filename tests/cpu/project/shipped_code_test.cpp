// The code that wins is the code that nvcc builds, with the caps that the export's patch gives it.

#include <random>

#include "base/text.h"
#include "project/export/unified_diff.h"
#include "support/patching.h"

namespace launchtune::test {
namespace {

class ShippedCode : public Patching {
 protected:
  const std::string differing =
      "__global__ void scale(float* out, const float* in, int n) {\n"
      "#ifdef __CUDACC_RTC__\n out[n] = 1;\n#else\n out[n] = in[n];\n#endif\n}";
};

TEST_F(ShippedCode, WhereTheCompilersDifferNvccsCodeIsTimed) {
  project.write("k.cu", differing);
  const Sweep sweep = store(scale_config()).sweeps.at(0);
  EXPECT_EQ(sweep.rows[sweep.verdict->best].resources->compiler, "nvcc");
  EXPECT_THAT(sweep.warnings, Not(Contains(HasSubstr("NVRTC"))));
  ASSERT_EQ(export_runs().status, 0);
  expect_check_passes();
}

TEST_F(ShippedCode, SoItIsAfterASearchAgainstTheClock) {
  project.write("k.cu", replace_all(differing, "{\n", "{ __shared__ volatile int s; s = n;\n"));
  // The short budget does not wait for nvcc before the search, and the long one does.
  for (const std::string budget : {"7s", "1h"}) {
    project.write("k.cu", source() + "\n// " + budget);
    script.checks_of_block.clear();
    const Sweep result =
        sweep({"sweep: {block: auto, maxrregcount: none, budget: " + budget + "}"});
    for (const Row& row : result.rows) {
      EXPECT_EQ(row.status, Status::ok);
      EXPECT_EQ(row.resources->compiler, "nvcc");
    }
  }
  EXPECT_EQ(script.checks_of_block.at(1024), 1);
}

TEST_F(ShippedCode, AConfigThatNamesNvrtcKeepsItAndIsWarned) {
  project.write("k.cu", differing);
  const Sweep result = sweep({"compile: {compiler: nvrtc}"});
  EXPECT_EQ(result.rows[0].resources->compiler, "nvrtc");
  EXPECT_THAT(result.warnings, Contains(HasSubstr("nvcc compiles it to different code")));
}

TEST_F(ShippedCode, TwoKernelsOfOneFileGetDifferentCaps) {
  const std::string both = chain_source("") + replace_all(chain_source(""), "chain(", "twin(");
  project.write("k.cu", both + kScaleSource);
  script.time_us = [](const Launch& launch) {
    return launch.module == (launch.counts[0] == 100000 ? 1 : 2) ? 100 : 120;
  };
  store(config("chain") + config("twin", "problem: {n: 5000}").substr(std::size("kernels:")));
  const Result result = export_runs();
  EXPECT_THAT(result.out, HasSubstr("git apply tuned/tuned.patch")) << result.err;
  EXPECT_THAT(exported("tuned.cmake"), Not(HasSubstr("-maxrregcount=")));
  EXPECT_THAT(build_and_check().out, HasSubstr("Give it __maxnreg__(48)"));

  apply_patch();
  EXPECT_EQ(source(), replace_all(replace_all(both, "void chain", "void __maxnreg__(48) chain"),
                                  "void twin", "void __maxnreg__(64) twin") +
                          kScaleSource);
  expect_check_passes();

  EXPECT_THAT(export_runs().out, Not(HasSubstr("git apply")));
  EXPECT_FALSE(fs::exists(project.path("tuned/tuned.patch")));
  project.write("k.cu", "int edited;\n" + source());
  EXPECT_THAT(export_runs({"run", "--check", "app"}).out, HasSubstr("changed after the run"));
}

TEST_F(ShippedCode, ThePatchFitsFilesAsPeopleWriteThem) {
  const std::string declaration =
      "extern \"C\" __global__ void chain(float*, const float*, int, int);\n";
  const std::string plain = chain_source("");
  const std::string head = "__global__ void chain(float* out, const float* in, int n, int rounds)";
  const std::string one_line_body =
      "float s[72]; for (int k = 0; k < 72; ++k) s[k] = in[k * n]; __syncthreads(); "
      "for (int k = 0; k < 72; ++k) out[k * n + threadIdx.x] = s[k] * s[71 - k];";
  const std::string without_last_line_end =
      "#define BODY " + one_line_body + "\n" + head + "{ BODY }";
  make_fastest(1, 256);
  for (const std::string& text :
       {replace_all(plain, "\n", "\r\n"), "\xEF\xBB\xBF" + plain, declaration + plain,
        replace_all(plain, "void chain", "void\n// chain(\nchain"), chain_source("__maxnreg__(96)"),
        without_last_line_end}) {
    project.write("k.cu", text);
    store(config("chain"));
    ASSERT_EQ(export_runs().status, 0);
    apply_patch();
    EXPECT_THAT(source(), AllOf(HasSubstr("__maxnreg__(48) chain("), Not(HasSubstr("(96)"))));
    expect_check_passes();
  }
}

TEST_F(ShippedCode, AKernelInAHeaderIsPatchedThere) {
  project.write("my lib/chain.cuh", chain_template("template <int N>"));
  project.write("k.cu",
                "#include \"my lib/chain.cuh\"\n"
                "template __global__ void chain<1>(float*, const float*, int, int);\n");
  make_fastest(2, 256);
  store(config("chain", "entry: chain<1>"));
  EXPECT_THAT(export_runs().out, HasSubstr("also reaches instances that were not tuned"));
  apply_patch();
  EXPECT_THAT(read_file(project.path("my lib/chain.cuh")), HasSubstr("__maxnreg__(64) chain("));
  expect_check_passes();
}

TEST_F(ShippedCode, ADiffOfRandomEditsApplies) {
  std::mt19937 random(7);
  const auto random_line = [&] { return std::string(random() % 3, 'a') + "\n"; };
  for (int trial = 0; trial < 40; ++trial) {
    std::string before = "first\n";
    std::string after = "changed\n";
    for (auto lines = random() % 40; lines > 0; --lines) {
      const std::string line = random_line();
      before += line;
      after += (random() % 12 == 0 ? random_line() : "") + (random() % 12 == 0 ? "" : line);
    }
    before += random() % 2 == 0 ? "end" : "";
    after += random() % 2 == 0 ? "end" : "";
    project.write("k.cu", before);
    project.write("tuned/tuned.patch", "--- a/k.cu\n+++ b/k.cu\n" + hunks_between(before, after));
    apply_patch();
    EXPECT_EQ(source(), after);
  }
}

TEST_F(ShippedCode, ALaterExportTakesBackTheCapOfAnEarlierOne) {
  project.write("k.cu", chain_source(""));
  make_fastest(1, 256);
  store(config("chain"));
  make_fastest(0, 256);
  store(config("chain"), "uncapped");
  export_runs();
  apply_patch();
  export_runs({"uncapped"});
  apply_patch();
  EXPECT_EQ(source(), chain_source(""));
}

TEST_F(ShippedCode, AnOlderRunLeavesTheUsersOwnCapAlone) {
  project.write("k.cu", chain_source("__maxnreg__(64)"));
  StoredRun older = store(scale_config({"name: chain", kChainArguments}));
  older.sweeps.at(0).origin->capped_files.clear();
  project.write("run/run.json", to_json(older));
  ASSERT_EQ(export_runs().status, 0);
  EXPECT_FALSE(fs::exists(project.path("tuned/tuned.patch")));
  expect_check_passes();

  project.write("k.cu", "// edited\n" + source());
  ASSERT_EQ(export_runs().status, 0);
  EXPECT_FALSE(fs::exists(project.path("tuned/tuned.patch")));
}

TEST_F(ShippedCode, AKernelThatAMacroMakesIsLeftToTheUser) {
  project.write("k.cu", "#define NAME(x) x##ain\n" +
                            replace_all(chain_source(""), "void chain", "void NAME(ch)"));
  make_fastest(1, 256);
  store(config("chain"));
  EXPECT_THAT(export_runs().out, HasSubstr("Write __maxnreg__(48) before the name"));
  EXPECT_FALSE(fs::exists(project.path("tuned/tuned.patch")));
}

}  // namespace
}  // namespace launchtune::test
