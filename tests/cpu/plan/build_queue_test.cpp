// Nothing is compiled that is not needed.

#include "plan/compile/build_queue.h"

#include "base/signals.h"
#include "support/logging_nvcc.h"
#include "support/toolkit_version.h"

namespace launchtune::test {
namespace {

const std::string kCases = LAUNCHTUNE_SOURCE_DIR "/tests/gpu/cases/";

Sweep plan_case(Project& project, const std::string& name) {
  project.write("k.cu", read_file(kCases + name + "/k.cu"));
  return project.plan(read_file(kCases + name + "/k.yaml"));
}

Unit unit_of(const fs::path& source) {
  Unit unit{.source = source, .arch = "sm_90"};
  unit.scan = std::make_shared<const SourceScan>(scan_source(source, {}, {}));
  return unit;
}

TEST(Compiling, WhatPtxasRefusesIsNotGivenToNvcc) {
  if (!kHasCuda13) GTEST_SKIP() << "CUDA 12.4 does not refuse this much shared memory.";
  Project project;
  const LoggingNvcc nvcc(project);
  const Sweep sweep = plan_case(project, "compiled_twice");
  EXPECT_EQ(sweep.rows.at(1).status, Status::compile_error);
  EXPECT_THAT(sweep.rows[1].reason, HasSubstr("too much shared data"));
  EXPECT_EQ(nvcc.runs_on(".cu"), 0);
}

TEST(Compiling, APlanKeepsToItsBudget) {
  Project project;
  const Result result = project.launchtune(
      {"plan", kCases + "plan_budget/k.yaml", "--arch", "sm_90", "--budget", "1"});
  EXPECT_THAT(result.out, HasSubstr("only 1 of the")) << result.err;
}

TEST(Compiling, NvrtcFindsTheToolkitsLibraries) {
  Project project;
  project.write("k.cu", "#include <cuda/std/type_traits>\n" + kScaleSource);
  EXPECT_EQ(project.plan(scale_config()).rows[0].resources->compiler, "nvrtc");
}

TEST(BuildQueue, AWithdrawnBuildIsStoppedAndMakesRoom) {
  Project project;
  Unit slow = unit_of(kCases + "budget_overrun/k.cu");
  slow.defines = {{"WORK", "100"}};
  BuildQueue queue(find_toolchain(), "", 1);
  const Build unwanted = queue.request(slow);
  const Build wanted = queue.request(unit_of(project.path("k.cu")));
  queue.wait_until([&] { return unwanted.is_ready(); }, 0.1);
  queue.withdraw(slow);
  EXPECT_THAT(wanted.get().cubin, Not(IsEmpty()));
  EXPECT_THROW(static_cast<void>(unwanted.get()), Interrupted);
}

TEST(BuildQueue, ABuildGoesOnWhileAnyoneWantsIt) {
  Project project;
  const Unit unit = unit_of(project.path("k.cu"));
  BuildQueue queue(find_toolchain(), "", 1);
  queue.request(unit);
  const Build build = queue.request(unit);
  queue.withdraw(unit);
  EXPECT_THAT(build.get().cubin, Not(IsEmpty()));
}

}  // namespace
}  // namespace launchtune::test
