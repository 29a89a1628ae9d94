#include "plan/compile/toolkit.h"

#include <fmt/core.h>

#include "support/project.h"

namespace launchtune::test {
namespace {

TEST(Toolkit, CuptiIsFoundBesideNvccInEachUsualLayout) {
  if (!environment_variable("CUDACXX").empty()) GTEST_SKIP() << "CUDACXX names the toolkit";
  const std::vector<std::pair<std::string, std::string>> layouts{
      {"bin/nvcc", "lib"},
      {"bin/nvcc", "lib64"},
      {"bin/nvcc", "extras/CUPTI/lib64"},
      {"bin/nvcc", "targets/x86_64-linux/lib"},
      {"compilers/bin/nvcc", "cuda/lib64"}};
  for (const auto& [nvcc, folder] : layouts) {
    Project project;
    project.write(fmt::format("{}/libcupti.so.{}", folder, cuda_major_version()), "");
    const Toolkit toolkit = find_toolkit(project.write(nvcc, ""));
    EXPECT_EQ(toolkit.nvcc, project.path(nvcc));
    EXPECT_TRUE(fs::equivalent(toolkit.library_folders.back(), project.path(folder))) << folder;
  }
}

}  // namespace
}  // namespace launchtune::test
