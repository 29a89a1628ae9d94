#include "plan/space/calculator.h"

#include <nlohmann/json.hpp>
#include <random>

#include "plan/compile/toolchain.h"
#include "plan/space/architecture.h"
#include "support/project.h"
#include "support/toolkit_version.h"

namespace launchtune::test {
namespace {

using Json = nlohmann::json;

const std::string kKernels = R"(
#ifndef WORDS
#define WORDS 100
#endif
__global__ void fixed(float* out) {
  __shared__ float table[WORDS];
  table[threadIdx.x] = out[0];
  __syncthreads();
  out[threadIdx.x] = table[WORDS - 1 - threadIdx.x];
}
__global__ void __launch_bounds__(128) bounded(float* out) { out[0] = 1; }
template <int N> __global__ void sized(float* out) { out[N] = 1; }
)";

class Calculator : public ::testing::Test {
 protected:
  Calculator() { project.write("two.cu", kKernels); }

  Result ask(std::vector<std::string> options) {
    options.insert(options.begin(), "occupancy");
    return project.launchtune(options);
  }

  Json answer(std::vector<std::string> options) {
    options.emplace_back("--json");
    const Result result = ask(options);
    EXPECT_EQ(result.status, 0) << result.err;
    return Json::parse(result.out);
  }

  void make_cubin(const std::string& arch) {
    const Finished built =
        run_to_end({{find_toolchain().nvcc, "-cubin", "-arch=" + arch, "two.cu", "-o", "two.cubin"},
                    folder.path()});
    ASSERT_EQ(built.status, 0) << built.output;
    project.write("two.cubin", read_file(folder.path() / "two.cubin"));
  }

  Project project;
  TempDir folder;  ///< nvcc itself cannot work in the project's.
};

TEST_F(Calculator, AnswersForNumbers) {
  const std::vector<std::string> options{"--arch",  "sm_90", "--registers",  "80",
                                         "--block", "16x16", "--shared",     "4KiB",
                                         "--grid",  "500",   "--device-sms", "132"};
  const Json json = answer(options);
  EXPECT_EQ(json["blocks_per_sm"], 3);
  EXPECT_EQ(json["warps_per_sm"], 24);
  EXPECT_EQ(json["theoretical_occupancy"], 0.375);
  EXPECT_EQ(json["limiter"], Json::array({"registers"}));
  EXPECT_EQ(json["register_share"], 3 * 256 * 80 / 65536.0);
  EXPECT_EQ(json["shared_memory_share"], 15 / 228.0);
  EXPECT_EQ(json["steps"]["registers"]["up"]["value"], 64);
  EXPECT_EQ(json["steps"]["registers"]["down"]["value"], 81);
  EXPECT_EQ(json["steps"]["shared_bytes"]["up"], nullptr);
  EXPECT_EQ(json["steps"]["shared_bytes"]["down"]["value"], 76801);
  EXPECT_EQ(json["levels"][4]["shared_bytes_per_thread"], 224);
  EXPECT_THAT(
      ask(options).out,
      AllOf(HasSubstr("Occupancy 38%: 3 blocks and 24 of 64 warps on an SM. Limited by registers."),
            HasSubstr("1.26 waves of 396 blocks on 132 SMs. The last is 26% full."),
            HasSubstr("64 or fewer: 50% (4 blocks)")));
}

TEST_F(Calculator, SaysWhatWouldMakeAKernelLaunch) {
  const Result result = ask({"--arch", "sm_90", "--registers", "80", "--block", "1024"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("cannot launch"), HasSubstr("64 or fewer: 50% (1 block)"),
                                HasSubstr("768: 38%")));
}

TEST_F(Calculator, ReadsFromACubinWhatTheCompilerReports) {
  write_file(folder.path() / "two.cu", kKernels);
  const std::vector<std::string> all = architectures({"sm_75", "sm_90", "sm_86"}, {"sm_120"});
  for (const std::string& arch : all) {
    make_cubin(arch);
    const Json both = answer({"two.cubin"});
    ASSERT_EQ(both.size(), 2);
    EXPECT_EQ(both[0]["block"][0], 128);
    EXPECT_EQ(both[0]["static_shared_bytes"], 0);
    EXPECT_EQ(both[1]["arch"], arch);
    EXPECT_EQ(both[1]["static_shared_bytes"], 400);
    project.write("k.yaml",
                  scale_config({"name: fixed", "source: two.cu", "compile: {compiler: nvcc}",
                                "args: [{name: out, type: float, count: n}]"}));
    const Json plan =
        Json::parse(project.launchtune({"plan", "k.yaml", "--arch", arch, "--json"}).out);
    EXPECT_EQ(both[1]["registers"], plan["sweeps"][0]["configurations"][0]["registers"]);
  }
  EXPECT_THAT(ask({"two.cubin", "--arch", "sm_90"}).err,
              HasSubstr("its code is for " + all.back()));

  const std::string cubin = read_file(project.path("two.cubin"));
  std::mt19937 random(8);
  for (int trial = 0; trial < 60; ++trial) {
    std::string damaged = trial % 10 == 0 ? cubin.substr(0, random() % cubin.size()) : cubin;
    for (int flip = 0; flip < 30 && !damaged.empty(); ++flip)
      damaged[random() % damaged.size()] = static_cast<char>(random());
    project.write("bad.cubin", damaged);
    EXPECT_THAT(ask({"bad.cubin"}).status, ::testing::AnyOf(0, 1, 2)) << trial;
  }
}

TEST_F(Calculator, CompilesASourceFile) {
  EXPECT_EQ(answer({"two.cu", "--kernel", "fixed", "-D", "WORDS=2000", "--block",
                    "64"})[0]["static_shared_bytes"],
            8000);
  EXPECT_EQ(answer({"two.cu", "--kernel", "sized<1 + 2>"})[0]["kernel"], "sized<3>");
  EXPECT_EQ(answer({LAUNCHTUNE_SOURCE_DIR "/kernels/flux.cu", "--maxrregcount", "56", "--block",
                    "128"})[0]["blocks_per_sm"],
            9);
}

TEST_F(Calculator, RefusesWhatMakesNoQuestion) {
  project.write("broken.cu", "__global__ void k() { nonsense; }");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "Give --registers"},
      {{"--registers", "300"}, "--registers"},
      {{"--registers", "32", "--arch", "sm_20"}, "Choose from"},
      {{"--registers", "32", "--block", "2048"}, "the limit is 1024"},
      {{"--registers", "32", "--block", "16x"}, "not a shape"},
      {{"--registers", "32", "--block", "0"}, "--block"},
      {{"--registers", "32", "--shared", "lots"}, "--shared"},
      {{"two.cu", "--registers", "32"}, "excludes"},
      {{"two.cu", "--kernel", "fixd"}, "Did you mean \"fixed\"?"},
      {{"two.cu", "--kernel", "sized<1>; int x"}, "not the name of a kernel"},
      {{"two.cu", "-D", "A=1\n#error"}, "line break"},
      {{"broken.cu"}, "nonsense"},
      {{"missing.cubin"}, "missing.cubin"},
      {{LAUNCHTUNE_PROGRAM}, "not a cubin"}};
  for (const auto& [options, message] : cases) {
    const Result result = ask(options);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

TEST(Calculation, EveryStepAndLevelIsTheExactBoundary) {
  std::mt19937 random(9);
  const std::vector<std::string> all =
      architectures({"sm_75", "sm_80", "sm_86", "sm_90"}, {"sm_120"});
  for (int trial = 0; trial < 300; ++trial) {
    const GpuLimits gpu = limits_of_architecture(all[random() % all.size()], {});
    const Dim3 block{static_cast<std::int64_t>(1 + random() % 1024), 1, 1};
    const auto registers = static_cast<std::int64_t>(1 + random() % 128);
    const auto shared = static_cast<std::int64_t>(random() % 60000);
    const auto blocks_with = [&](std::int64_t own_registers, std::int64_t bytes) {
      return model_residency(gpu, {static_cast<int>(own_registers)}, block, bytes).blocks_per_sm;
    };
    const Calculation result = calculate({gpu, {static_cast<int>(registers)}, block, shared});
    const int now = result.residency.blocks_per_sm;
    if (const auto up = result.registers.up) {
      EXPECT_TRUE(blocks_with(up->value, shared) > now && blocks_with(up->value + 1, shared) == now)
          << trial;
    } else {
      EXPECT_EQ(blocks_with(1, shared), now) << trial;
    }
    if (const auto down = result.shared_bytes.down) {
      EXPECT_TRUE(blocks_with(registers, down->value) < now &&
                  blocks_with(registers, down->value - 1) == now)
          << trial;
    }
    for (const Level& level : result.levels) {
      ASSERT_GE(blocks_with(level.registers, level.shared_bytes), level.blocks_per_sm) << trial;
      ASSERT_LT(blocks_with(level.registers, level.shared_bytes + 1), level.blocks_per_sm) << trial;
    }
  }
}

}  // namespace
}  // namespace launchtune::test
