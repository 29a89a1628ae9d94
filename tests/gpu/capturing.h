#pragma once

#include <fmt/core.h>

#include "gpu/on_gpu.h"
#include "results/json/run_json.h"

namespace launchtune::test {

using ::testing::AnyOf;

inline const std::string kPrograms = LAUNCHTUNE_SOURCE_DIR "/tests/gpu/programs/";

/// Builds a program, captures its kernels and tunes them. It prints each config and report, which
/// CTest shows if the test fails.
class CaptureOnGpu : public OnGpu {
 protected:
  static std::string nvcc() { return find_in_path("nvcc").value_or(LAUNCHTUNE_NVCC); }

  static void must_run(const std::vector<std::string>& words) {
    const Finished finished = run_to_end({words});
    ASSERT_EQ(finished.status, 0) << finished.output;
  }

  void use_program(const std::vector<std::string>& words) {
    program = words;
    usual_output = run_to_end({program}).output;
  }

  /// Builds a program of tests/gpu/programs/. One for `native` has no PTX. The solver's shared
  /// library has only PTX, so the driver compiles it.
  void build(const std::string& name = "solver", const std::string& flag = "-O2",
             const std::string& arch = "native") {
    const std::string built = binaries.path() / "program";
    std::vector<std::string> words{nvcc(), "-arch=" + arch, flag, kPrograms + name + ".cu", "-o",
                                   built};
    if (name == "solver") {
      const std::string library = binaries.path() / "libshapes.so";
      must_run({nvcc(), "-arch=compute_75", "-shared", "-Xcompiler=-fPIC", kPrograms + "library.cu",
                "-o", library});
      words.insert(words.end(), {"-Xlinker", library});
    }
    must_run(words);
    use_program({built});
  }

  std::string own_arch() { return project.run(scale_config()).environment.arch; }

  Result capture(const std::string& kernel, std::vector<std::string> options = {}, int status = 0) {
    options.insert(options.begin(),
                   {"capture", "--kernel", kernel, "--out", "captured.yaml", "--force"});
    options.emplace_back("--");
    options.insert(options.end(), program.begin(), program.end());
    Result result = project.launchtune(options);
    EXPECT_EQ(result.status, status) << kernel << ": " << result.err;
    const bool runs_twice = std::ranges::count(options, "costliest") > 0;
    EXPECT_EQ(result.out, runs_twice ? usual_output + usual_output : usual_output) << kernel;
    return result;
  }

  Sweep tune(const std::string& kernel, const std::vector<std::string>& options = {}) {
    capture(kernel, options);
    config = read_file(project.path("captured.yaml"));
    const Result result = project.launchtune(
        {"run", "captured.yaml", "-o", "out", "--force", "--counters", "off", "--ladder", "off"});
    report = result.out;
    fmt::print("{}\n{}\n", config, report);
    EXPECT_EQ(result.status, 0) << result.err;
    return load_run(project.path("out")).sweeps.at(0);
  }

  static void expect_all_verified(const Sweep& sweep, std::size_t fewest_rows = 20) {
    EXPECT_THAT(statuses(sweep), Each(AnyOf(Status::ok, Status::unlaunchable)));
    EXPECT_GE(sweep.rows.size(), fewest_rows);
    EXPECT_THAT(sweep.warnings,
                Not(Contains(AnyOf(HasSubstr("weak"), HasSubstr("could not use")))));
    expect_audited(sweep);
  }

  const std::vector<std::string> with_source{"--source", kPrograms + "solver.cu"};
  TempDir binaries;
  std::vector<std::string> program;
  std::string usual_output;
  std::string config;
  std::string report;
};

}  // namespace launchtune::test
