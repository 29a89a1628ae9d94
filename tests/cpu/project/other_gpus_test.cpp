// GPUs, toolkits and drivers other than those that launchtune is developed on.

#include "base/code_target.h"
#include "base/driver_version.h"
#include "plan/compile/cubin.h"
#include "plan/compile/fatbin.h"
#include "plan/compile/ptx.h"
#include "plan/compile/toolkit.h"
#include "plan/spec/project_flags.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

std::string code_taken_from(const std::string& flags, int architecture) {
  const std::optional<CodeTarget> target =
      choose_build({{.words = split_command("nvcc " + flags, {})}}, "", {})
          .flags.target_for(architecture);
  return target ? target->name() : "";
}

TEST(OtherGpus, TheCodeThatTheDriverWouldLoadIsTuned) {
  const std::string family = "-gencode arch=compute_100f,code=[sm_100f,compute_100f]";
  EXPECT_EQ(code_taken_from(family, 103), "sm_100f");
  EXPECT_EQ(code_taken_from(family + " -gencode arch=compute_103,code=sm_103", 103), "sm_103");
  EXPECT_EQ(code_taken_from(family, 120), "");
  EXPECT_EQ(code_taken_from("-arch=sm_120f", 121), "sm_120f");
  EXPECT_EQ(code_taken_from("-arch=sm_120a", 121), "");
  EXPECT_EQ(code_taken_from("-arch=sm_80", 89), "sm_80");
  EXPECT_EQ(code_taken_from("-arch=sm_80", 87), "");
  EXPECT_EQ(code_taken_from("-arch=all-major", 86), "sm_80");
  EXPECT_EQ(code_taken_from("-arch=all", 86), "");
}

// nvcc 13.5 made it with -concat, for sm_80, sm_90, sm_100f and sm_120a, with PTX of the first two.
TEST(OtherGpus, JoinedImagesAreReadAndEachGpuGetsItsOwn) {
  const std::string fatbin = read_file(LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/concat.fatbin");
  const auto loaded_by = [&](int architecture) {
    std::string found;
    for_each_cubin(fatbin, architecture, [&](std::string_view image) {
      found += architecture_of(Elf(image)) + " " + kernel_symbols(Elf(image)).at(0);
    });
    return found;
  };
  EXPECT_EQ(loaded_by(86), "sm_80 k");
  EXPECT_EQ(loaded_by(90), "sm_90 k");
  EXPECT_EQ(loaded_by(103), "sm_100 k");
  EXPECT_EQ(loaded_by(120), "sm_120 k");
  EXPECT_EQ(loaded_by(121), "");
  EXPECT_EQ(ptx_target(ptx_with(fatbin, "k", 89)), "sm_80");
  EXPECT_EQ(ptx_target(ptx_with(fatbin, "k", 100)), "sm_90");
}

class OnAnotherGpu : public ScriptedCli {
 protected:
  /// What the exported CMake function makes of a target with these architectures.
  std::string tuned_for(const std::string& architectures) {
    project.write("probe.cmake", R"(
      function(get_target_property result)
        set(${result} "${LISTED}" PARENT_SCOPE)
      endfunction()
      file(READ tuned/tuned.cmake text)
      string(REGEX MATCH "function.(_launchtune_tuned_built).*# Gives one source" text "${text}")
      cmake_language(EVAL CODE "${text}")
      _launchtune_tuned_built(app 0 built)
      message("${built}")
    )");
    return run_to_end(
               {{*find_in_path("cmake"), "-DLISTED=" + architectures,
                 "-DCMAKE_CUDA_COMPILER=" + find_toolkit().nvcc.string(), "-P", "probe.cmake"},
                project.path()})
        .output;
  }
};

TEST_F(OnAnotherGpu, ABuildForAnOlderMemberOfTheFamilyIsTunedAndPassesItsCheck) {
  project.write("compile_commands.json",
                R"([{"directory": ".", "file": "k.cu", "command": "nvcc -arch=sm_80 -c k.cu"}])");
  project.write("k.yaml", scale_config({"compile: {database: compile_commands.json}"}));
  errors_of(0, {"run", "k.yaml", "-o", "out"}, {"SCRIPT_ARCH=86"});
  EXPECT_THAT(stored("out").sweeps[0].rows[0].flags, Contains("-arch=sm_80"));

  const TempDir folder;
  write_file(folder.path() / "k.cu", kScaleSource);
  run_to_end({{find_toolkit().nvcc, "-fatbin", "-arch=sm_80", "k.cu"}, folder.path()});
  const Result checked = call({"export", "out", "--check", folder.path() / "k.fatbin"});
  EXPECT_EQ(checked.status, 0) << checked.out;

  errors_of(0, {"export", "out"});
  EXPECT_THAT(read_file(project.path("tuned/tuned.cmake")), HasSubstr("ITEMS 86:80)"));
  EXPECT_THAT(tuned_for("all"), AllOf(HasSubstr(";86;"), HasSubstr(";89;")));
  EXPECT_THAT(tuned_for("all-major"), AllOf(HasSubstr(";80;90"), Not(HasSubstr("86"))));
}

TEST_F(OnAnotherGpu, OneThatIsNewerThanTheTableRunsOnItsDriversLimits) {
  project.write("k.yaml", scale_config({"compile: {arch: sm_90}"}));
  errors_of(0, {"run", "k.yaml", "-o", "out"}, {"SCRIPT_ARCH=93"});
  EXPECT_EQ(stored("out").environment.limits->threads_per_sm, 2048);
  EXPECT_THAT(call({"export", "out"}).out, HasSubstr("sm_93"));
}

TEST(OldDrivers, TheyAreToldWhatIsNeeded) {
  EXPECT_EQ(why_driver_is_too_old(13000, 13050), "");
  EXPECT_EQ(why_driver_is_too_old(12040, 12090), "");
  EXPECT_THAT(why_driver_is_too_old(12020, 12090), HasSubstr("CUDA 12.2, and this build of"));
  EXPECT_THAT(why_driver_is_too_old(12080, 13000), HasSubstr("needs 13.0"));
}

// It has only the calls that tell its version, and those whose addresses the worker takes.
TEST(OldDrivers, TheRealWorkerStartsAndGivesAdvice) {
  Project project;
  project.write("driver.cpp", R"(extern "C" {
    int cuInit(unsigned) { return 0; }
    int cuDeviceGet(int*, int) { return 0; }
    int cuDriverGetVersion(int* version) { return *version = 11080, 0; }
    void cuMemUnmap() {}
    void cuMemAddressFree() {}
  })");
  const TempDir folder;
  const Finished built = run_to_end({{*find_in_path("c++"), "-shared", "-fPIC", "driver.cpp", "-o",
                                      folder.path() / "libcuda.so.1"},
                                     project.path()});
  ASSERT_EQ(built.status, 0) << built.output;
  project.environment.push_back("LD_LIBRARY_PATH=" + folder.path().string());
  project.write("k.yaml", scale_config());
  const Result result = project.launchtune({"run", "k.yaml"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, AllOf(HasSubstr("supports CUDA 11.8"), HasSubstr("Update the NVIDIA")));
}

}  // namespace
}  // namespace launchtune::test
