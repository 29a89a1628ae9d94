// Captures of launches that are more than a grid and a block, and of other languages' kernels.

#include "base/text.h"
#include "gpu/capturing.h"

namespace launchtune::test {
namespace {

using ::testing::ContainsRegex;

class LaunchKindsOnGpu : public CaptureOnGpu {
 protected:
  /// Builds a folder of tests/gpu/programs/ with CMake. Returns the options that name its database.
  std::vector<std::string> build_project(const std::string& name) {
    const std::string cmake = find_in_path("cmake").value();
    must_run({cmake, "-S", kPrograms + name, "-B", binaries.path(),
              "-DCMAKE_CUDA_COMPILER=" + nvcc(), "-DCMAKE_BUILD_TYPE=Release",
              "-DCMAKE_CUDA_ARCHITECTURES=" + own_arch().substr(3)});
    must_run({cmake, "--build", binaries.path()});
    use_program({binaries.path() / name});
    return {"--database", binaries.path()};
  }

  static bool sweeps_caps(const Sweep& sweep) {
    return std::ranges::any_of(sweep.rows, [](const Row& row) {
      return row.status == Status::ok && row.configuration.limits_registers();
    });
  }
};

TEST_F(LaunchKindsOnGpu, AKernelInTheMiddleOfARecordedGraph) {
  build("graphs");
  expect_all_verified(tune("middle", {"--launch", "2", "--source", kPrograms + "graphs.cu"}));
  // By then, x has been through `first`, `last` and `first` again.
  EXPECT_EQ(read_file(project.path("captured.capture/2-before.bin"), 4),
            bytes_of<float>({3.1875F}));
}

TEST_F(LaunchKindsOnGpu, AnUpdatedNodeAndAChildGraph) {
  build("graphs");
  expect_all_verified(tune("from_node", {"--launch", "2", "--source", kPrograms + "graphs.cu"}));
  EXPECT_THAT(config, HasSubstr("{name: step, type: float, value: 2.5}"));
  capture("last", {"--launch", "5"});
  EXPECT_THAT(capture("allocating", {}, 2).err, HasSubstr("allocates memory"));
}

TEST_F(LaunchKindsOnGpu, TexturesAndSurfaces) {
  build("textures");
  for (const char* kernel : {"fetch", "resample", "brighten"}) {
    expect_all_verified(tune(kernel, {"--source", kPrograms + "textures.cu"}));
    EXPECT_THAT(config, HasSubstr("textures:"));
  }
}

TEST_F(LaunchKindsOnGpu, AKernelThatSynchronisesItsGrid) {
  build("groups");
  const Sweep sweep = tune("two_passes", {"--source", kPrograms + "groups.cu"});
  expect_all_verified(sweep);
  EXPECT_TRUE(best_of(sweep).mode.value().cooperative);
  EXPECT_GT(best_of(sweep).grid[0], 16);
}

TEST_F(LaunchKindsOnGpu, AKernelInClusters) {
  if (std::stoi(own_arch().substr(3)) < 90) GTEST_SKIP() << "This GPU has no clusters.";
  build("groups");
  const Sweep sweep = tune("through_neighbour", {"--source", kPrograms + "groups.cu"});
  expect_all_verified(sweep);
  EXPECT_EQ(sweep.rows[sweep.baseline].mode.value().cluster[0], 2);
  EXPECT_THAT(config, HasSubstr("cluster: [none, 1, 4, 8]"));
}

TEST_F(LaunchKindsOnGpu, RelocatableCodeInOneFile) {
  const std::vector<std::string> database = build_project("rdc");
  for (const std::vector<std::string>& options : {std::vector<std::string>(), database}) {
    const Sweep sweep = tune("count_up", options);
    expect_all_verified(sweep);
    EXPECT_TRUE(sweeps_caps(sweep));
  }
}

TEST_F(LaunchKindsOnGpu, RelocatableCodeInTwoFiles) {
  const Sweep sweep = tune("pull", build_project("two_files"));
  // The linker refuses a cap below the registers of a function that the kernel calls.
  EXPECT_THAT(statuses(sweep), Each(AnyOf(Status::ok, Status::compile_error)));
  expect_audited(sweep);
  EXPECT_TRUE(sweeps_caps(sweep));

  fs::remove(binaries.path() / "compile_commands.json");
  EXPECT_TRUE(sweeps_caps(tune("pull")));
  EXPECT_THAT(config, ContainsRegex("linked-[0-9].ptx"));
}

TEST_F(LaunchKindsOnGpu, TheProgramsStackAndItsAliases) {
  build("../cases/recursion_stack/k");
  expect_all_verified(tune("k"));
  EXPECT_THAT(config, HasSubstr("limits: {stack: 16384}"));
  build("../cases/alias/k");
  expect_all_verified(tune("k"));
}

class FromPythonOnGpu : public CaptureOnGpu {
 protected:
  void list_and_tune(const std::string& library, const std::string& kernel,
                     const std::string& listed) {
    constexpr int kMissing = 77;
    const std::vector<std::string> words{find_in_path("python3").value_or("/bin/false"),
                                         kPrograms + "from_python.py", library};
    if (!find_in_path("python3") || run_to_end({words}).status == kMissing)
      GTEST_SKIP() << library << " is not installed.";
    use_program(words);
    EXPECT_THAT(project.launchtune({"capture", "--", words[0], words[1], words[2]}).out,
                AllOf(ContainsRegex(listed), Not(HasSubstr("abi:"))));
    const Sweep sweep = tune(kernel);
    EXPECT_EQ(sweep.kernel, kernel);
    expect_audited(sweep);
  }
};

TEST_F(FromPythonOnGpu, CuPy) { list_and_tune("cupy", "scale", " scale\n"); }
TEST_F(FromPythonOnGpu, Numba) { list_and_tune("numba", "heat", "[ :]heat\n"); }
TEST_F(FromPythonOnGpu, PyTorch) {
  list_and_tune("torch", "vectorized_elementwise_kernel",
                "at::native::vectorized_elementwise_kernel<");
}

}  // namespace
}  // namespace launchtune::test
