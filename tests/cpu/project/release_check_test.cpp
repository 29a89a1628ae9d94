// `launchtune export --check`, on what nvcc really builds.

#include <random>

#include "base/text.h"
#include "plan/compile/elf.h"
#include "plan/compile/fatbin.h"
#include "support/exporting.h"
#include "support/toolkit_version.h"

namespace launchtune::test {
namespace {

const std::string kProgram = "#include \"tuned.h\"\n#include \"k.cu\"\nint main() {}\n";

class ReleaseCheck : public Exporting {
 protected:
  void SetUp() override {
    project.write("common.h", "");
    project.write("k.cu", "#include \"common.h\"\n#if __has_include(\"tuned/tuned.h\")\n#endif\n" +
                              chain_source(""));
    make_fastest(1, 128);
    stored = store(config);
    ASSERT_EQ(export_runs().status, 0);
  }

  Result check(std::vector<std::string> flags, const std::string& text = kProgram) {
    flags.insert(flags.begin(), "-c");
    EXPECT_EQ(build(text, flags), "");
    return export_runs({"run", "--check", "app"});
  }

  const std::string config = scale_config(
      {"name: chain", kChainArguments, "sweep: {block: [128, 256], maxrregcount: [none, 64]}"});
  StoredRun stored;
};

TEST_F(ReleaseCheck, FindsTheWinnerInEveryKindOfBuiltFile) {
  const std::vector<std::vector<std::string>> kinds{
      {"-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90", "-lineinfo"},
      {"-arch=sm_90", "-shared", "-Xcompiler=-fPIC", "-Xfatbin=-compress-all"},
      {"-arch=sm_90", "-lib", "-Xfatbin=-compress-all",
       kHasCuda13 ? "--compress-mode=speed" : "-O2"},
      {"-arch=sm_90", "-cubin"}};
  for (std::vector<std::string> flags : kinds) {
    flags.emplace_back("-maxrregcount=64");
    ASSERT_EQ(
        build(kProgram + "__device__ int more[9]; __global__ void unrelated() { more[1] = 2; }",
              flags),
        "");
    const Result result = export_runs({"run", "--check", "app"});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out,
                HasSubstr("app holds the code that won (block 128, cap 64; 64 registers)"));
  }
}

TEST_F(ReleaseCheck, FailsForAnyOtherCodeAndSaysWhich) {
  const auto failure = [&](const std::vector<std::string>& flags,
                           const std::string& text = kProgram) {
    const Result result = check(flags, text);
    EXPECT_EQ(result.status, 1);
    return result.out;
  };
  EXPECT_THAT(failure({"-arch=sm_90"}),
              AllOf(HasSubstr("that of (block 128, no cap)"), HasSubstr("with -maxrregcount=64")));
  EXPECT_THAT(failure({"-arch=sm_90", "-maxrregcount=64", "-ftz=true"}),
              HasSubstr("never measured"));
  EXPECT_THAT(failure({"-arch=compute_90"}), HasSubstr("no machine code for sm_90"));
  EXPECT_THAT(failure({"-arch=sm_90"}, kScaleSource), HasSubstr("there is no kernel chain"));

  fs::rename(project.path("app"), project.path("host"));
  ASSERT_EQ(build(kProgram, {"-c", "-arch=sm_90"}, "stale"), "");
  ASSERT_EQ(check({"-arch=sm_90", "-maxrregcount=64"}).status, 0);
  EXPECT_EQ(export_runs({"run", "--check", "host", "--check", "app"}).status, 0);
  EXPECT_THAT(export_runs({"run", "--check", "stale", "--check", "app"}).out,
              HasSubstr("compiled twice"));
  EXPECT_THAT(export_runs({"run", "--check", "k.cu"}).err,
              HasSubstr("k.cu: cannot read its GPU code"));
}

TEST_F(ReleaseCheck, FailsOnceASourceOrTheWinnerHasChanged) {
  ASSERT_EQ(check({"-arch=sm_90", "-maxrregcount=64"}).status, 0);
  // The exported header is no part of the source, so a run after an export sees the same one.
  make_fastest(1, 256);
  EXPECT_EQ(store(config, "next").sweeps[0].source_hash, stored.sweeps[0].source_hash);
  EXPECT_THAT(
      export_runs({"next", "--check", "app"}).out,
      HasSubstr("FAILED  chain sm_90: it was built with a header that does not give block 256"));

  project.write("common.h", "// edited");
  const Result edited = export_runs({"run", "--check", "app"});
  EXPECT_EQ(edited.status, 1);
  EXPECT_THAT(edited.out, HasSubstr("common.h changed after the run"));
  project.write("moved/common.h", "");
  fs::rename(project.path("k.cu"), project.path("moved/k.cu"));
  EXPECT_THAT(export_runs({"run", "--check", "app"}).out, HasSubstr("k.cu is missing"));
  EXPECT_EQ(export_runs({"run", "--check", "app", "--config-dir", "moved"}).status, 0);
}

TEST_F(ReleaseCheck, ARunWithoutAnOriginIsCheckedToo) {
  // Such a run has only the hash of the whole module, which CUDA 13.5's two compilers lay out
  // apart.
  stored = store(scale_config({"name: chain", kChainArguments, "compile: {compiler: nvcc}",
                               "sweep: {block: [128, 256], maxrregcount: [none, 64]}"}));
  stored.sweeps[0].origin.reset();
  project.write("run/run.json", to_json(stored));
  const Result result = check({"-arch=sm_90", "-maxrregcount=64"}, "#include \"k.cu\"");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_THAT(result.out, HasSubstr("no trace of the exported header"));
  EXPECT_EQ(check({"-arch=sm_90"}).status, 1);
  project.write("common.h", "// edited");
  EXPECT_THAT(export_runs({"run", "--check", "app"}).out,
              HasSubstr("k.cu or one of its headers changed"));
}

TEST_F(ReleaseCheck, ADamagedContainerIsReadOrRefused) {
  ASSERT_EQ(build(kScaleSource, {"-fatbin", "-arch=sm_90", "-Xfatbin=-compress-all"}), "");
  const std::string whole = read_file(project.path("app"));
  std::mt19937 random(3);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string bytes =
        whole.substr(0, trial % 4 == 0 ? 8 + random() % whole.size() : whole.size());
    bytes[random() % std::min<std::size_t>(bytes.size(), 74)] = static_cast<char>(random());
    try {
      for_each_cubin(bytes, 90, [](std::string_view) {});
    } catch (const UnreadableBinary&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 250);
  EXPECT_LT(refused, 900);
}

}  // namespace
}  // namespace launchtune::test
