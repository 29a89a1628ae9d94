// `launchtune plan`, with the real compilers.

#include "base/text.h"
#include "plan/compile/binary.h"
#include "plan/compile/names.h"
#include "plan/compile/ptxas_log.h"
#include "results/json/run_json.h"
#include "support/project.h"
#include "support/toolkit_version.h"

namespace launchtune::test {
namespace {

class Plan : public ::testing::Test {
 protected:
  std::string error(const std::vector<std::string>& keys) {
    const Result result = project.try_plan(scale_config(keys));
    EXPECT_EQ(result.status, 2) << result.err;
    EXPECT_EQ(result.out, "");
    return result.err;
  }

  void write_chain(const std::string& attribute = "") {
    project.write("k.cu", chain_source(attribute));
  }

  Project project;
};

TEST_F(Plan, ReadsResourcesBackAndBothCompilersAgree) {
  write_chain();
  for (const std::string compiler : {"nvrtc", "nvcc"}) {
    const Sweep sweep = project.plan(scale_config(
        {"name: chain", kChainArguments, "sweep: {block: [256, 1024], maxrregcount: [none, 24]}",
         "compile: {compiler: " + compiler + "}"}));
    const Resources& free = *row_with(sweep, 256).resources;
    const Resources& capped = *row_with(sweep, 256, 24).resources;
    EXPECT_EQ(std::tie(free.compiler, free.registers, free.spill_store_bytes),
              std::make_tuple(compiler, 80, 0));
    EXPECT_EQ(std::tie(capped.registers, capped.spill_store_bytes, capped.spill_load_bytes,
                       capped.local_bytes, capped.cap_ignored),
              std::make_tuple(24, 1104, 956, 472, false));
    EXPECT_EQ(row_with(sweep, 1024).status, Status::unlaunchable);
    EXPECT_EQ(row_with(sweep, 1024, 24).status, Status::planned);
    EXPECT_EQ(sweep.occupancy_api_threads, 768);
  }
}

TEST_F(Plan, IdenticalCodeAndLaunchShareARow) {
  const Sweep sweep =
      project.plan(scale_config({"sweep: {block: [128, 256], maxrregcount: [none, 64]}"}));
  EXPECT_EQ(row_with(sweep, 256).same_as, std::nullopt);
  EXPECT_EQ(row_with(sweep, 128, 64).same_as, 0);
  EXPECT_EQ(row_with(sweep, 256, 64).same_as, 1);
}

TEST_F(Plan, ConstantDataOrAnArgumentMakesARowDistinct) {
  project.write("k.cu",
                "__constant__ float table[2] = {A, 1};\n__global__ void scale(float* out, int n) { "
                "out[n] = table[n & 1]; }");
  const Sweep sweep = project.plan(scale_config(
      {"baseline: {block: 256, parameters: {A: 1, B: 1, C: 1}}",
       "sweep: {block: 256, maxrregcount: none, parameters: {A: [1, 2], B: [1, 2], C: [1, 2]}}",
       "args: [{name: out, type: float, count: n}, {name: n, type: int, value: B}]"}));
  ASSERT_EQ(sweep.rows.size(), 8);
  for (std::size_t i = 0; i < 8; ++i)
    EXPECT_EQ(sweep.rows[i].same_as, i % 2 == 1 ? std::optional(i - 1) : std::nullopt) << i;
}

TEST_F(Plan, FlagsACapThatAnAttributeDefeats) {
  const std::vector<std::string> keys{"name: chain", kChainArguments,
                                      "sweep: {block: [256, 512], maxrregcount: [none, 32]}"};
  for (const char* attribute : {"__maxnreg__(48)", "__launch_bounds__(256, 2)"}) {
    write_chain(attribute);
    const Sweep sweep = project.plan(scale_config(keys));
    EXPECT_TRUE(row_with(sweep, 256, 32).resources->cap_ignored) << attribute;
    EXPECT_FALSE(row_with(sweep, 256).resources->cap_ignored);
    EXPECT_THAT(sweep.warnings, ElementsAre(HasSubstr("sweep.override_bounds")));
  }
  std::vector<std::string> advised = keys;
  advised.emplace_back("compile: {flags: -Xptxas=--override-directive-values}");
  const Sweep sweep = project.plan(scale_config(advised));
  EXPECT_EQ(row_with(sweep, 256, 32).resources->registers, 32);
  EXPECT_FALSE(row_with(sweep, 256, 32).resources->cap_ignored);
}

TEST_F(Plan, InstantiatesATemplateInAFileWithHostCode) {
  project.write("my include, $(x)/tile.h", "#include <vector>\nconstexpr int kPad = 1;\n");
  project.write("k.cu", R"(#include "tile.h"
namespace ns { namespace {
template <class T, unsigned TILE, int THREADS = 0>
__global__ void k(T* out, const T* in, int n) {
  __shared__ T tile[TILE * THREADS + kPad];
  tile[threadIdx.x] = in[n] * SCALE;
  __syncthreads();
  out[n] = tile[n];
}
}}
int main() { std::vector<int> v; ns::k<double, 1><<<1, 1>>>(nullptr, nullptr, 0); }
)");
  const Sweep sweep = project.plan(scale_config(
      {"entry: 'ns::k<float, {TILE}, {block.x}>'", "baseline: {block: 64, parameters: {TILE: 2}}",
       "sweep: {block: [64, 128], maxrregcount: none, parameters: {TILE: 2}}",
       "compile: {include: 'my include, $(x)', define: {SCALE: 'fmaxf(1, sizeof(\"`touch "
       "hacked`\"))'}}"}));
  EXPECT_EQ(row_with(sweep, 64).resources->compiler, "nvcc");
  EXPECT_EQ(row_with(sweep, 64).resources->static_shared_bytes, 4 * 129);
  EXPECT_EQ(row_with(sweep, 128).resources->static_shared_bytes, 4 * 257);
  EXPECT_FALSE(fs::exists(project.path("hacked")));
}

TEST_F(Plan, CompilesCubAndHalfPrecision) {
  project.write("k.cu", R"(#include <cuda_fp16.h>
#ifdef WITH_CUB
#include <cub/warp/warp_reduce.cuh>
#endif
namespace a { static __global__ void scale(half* out, const half* in, int n) { out[n] = in[n] + in[0]; } }
)");
  EXPECT_EQ(project.plan(scale_config({"entry: a::scale"})).rows[0].resources->compiler, "nvrtc");
  const Sweep sweep =
      project.plan(scale_config({"entry: a::scale", "compile: {define: WITH_CUB}"}));
  EXPECT_EQ(sweep.rows[0].resources->compiler, "nvcc");
  EXPECT_THAT(sweep.warnings, IsEmpty());
}

TEST_F(Plan, CountsNamedBarriers) {
  project.write("k.cu", replace_all(kScaleSource, "if (", "asm(\"bar.sync 3;\"); if ("));
  const Sweep sweep = project.plan(scale_config({"sweep: {block: 32, maxrregcount: none}"}));
  EXPECT_EQ(row_with(sweep, 32).residency->blocks_per_sm, 16);
  EXPECT_THAT(row_with(sweep, 32).residency->limiter, Contains("barriers"));
}

TEST_F(Plan, ReadsCubinsOfOldAndNewArchitectures) {
  project.write("k.yaml", scale_config({"sweep: {block: 256, maxrregcount: [none, 64]}"}));
  for (const std::string& arch : architectures({"sm_75", "86", "sm_90a"}, {"sm_100", "sm_121"})) {
    const Result result = project.launchtune({"plan", "k.yaml", "--arch", arch, "--json"});
    ASSERT_EQ(result.status, 0) << result.err;
    const Sweep sweep = parse_run(result.out, {}).sweeps[0];
    EXPECT_EQ(sweep.rows[1].same_as, 0) << arch;
    EXPECT_FALSE(sweep.rows[1].resources->cap_ignored) << arch;
  }
}

TEST_F(Plan, AVariantThatDoesNotCompileCostsOnlyItsRows) {
  project.write("k.cu", "static_assert(U != 3, \"three\");" + kScaleSource);
  const Sweep sweep = project.plan(
      scale_config({"baseline: {block: 256, parameters: {U: 1}}",
                    "sweep: {block: 256, maxrregcount: none, parameters: {U: [1, 3]}}"}));
  EXPECT_EQ(sweep.rows[0].status, Status::planned);
  EXPECT_EQ(sweep.rows[1].status, Status::compile_error);
  EXPECT_THAT(sweep.rows[1].reason,
              ::testing::StartsWith("k.cu(1): error: static assertion failed"));
}

TEST_F(Plan, ShowsACompileErrorOnce) {
  project.write("k.cu", "\n__global__ void scale() { oops; }");
  const std::string message = error({"sweep: {block: 256, maxrregcount: [none, 32, 64]}"});
  EXPECT_THAT(message,
              AllOf(HasSubstr("k.yaml:3: k.cu does not compile"), HasSubstr("k.cu(2): error")));
  EXPECT_EQ(message.find("is undefined"), message.rfind("is undefined"));
}

TEST_F(Plan, ListsTheKernelsWhenTheEntryIsUnknown) {
  project.write("k.cu", kScaleSource +
                            "namespace ns { __global__ void other() {} }\ntemplate <int N> "
                            "__global__ void tiled() {}\n"
                            "__global__ void twice(int) {} __global__ void twice(float) {}");
  EXPECT_THAT(error({"entry: scal"}), AllOf(HasSubstr("k.yaml:9: k.cu has no kernel \"scal\""),
                                            HasSubstr("ns::other, scale, tiled")));
  EXPECT_THAT(error({"entry: tile<4>"}),
              AllOf(HasSubstr("k.yaml:9: k.cu has no kernel"), HasSubstr("tiled")));
  project.write("wide.cu", "\xff\xfe");
  EXPECT_THAT(error({"source: wide.cu"}), HasSubstr("wide.cu is saved as UTF-16"));
  EXPECT_THAT(error({"entry: twice"}), HasSubstr("_Z5twicef for twice(float)"));
  EXPECT_THAT(error({"entry: 'k<1>(); int x'"}), HasSubstr("not the name of a kernel"));
  EXPECT_THAT(error({R"(compile: {define: {A: "1\n#include <x>"}})"}), HasSubstr("line break"));
}

TEST_F(Plan, HoldsArgumentsAgainstTheKernel) {
  EXPECT_THAT(error({"args: {name: n, type: int, value: 1}"}),
              HasSubstr("k.yaml:8: scale(float*, float const*, int) takes 3 arguments"));
  EXPECT_THAT(error({"args: [{name: a, type: float, count: n}, {name: b, type: float, count: n}, "
                     "{name: n, type: size_t, value: n}]"}),
              HasSubstr("n takes 8 bytes here, but parameter 3"));
}

TEST_F(Plan, CatchesAWrongTypeOfTheRightSize) {
  const auto arguments = [](const std::string& second, const std::string& third) {
    return "args: [{name: a, type: float4, count: n}, {name: b, " + second +
           "}, {name: c, value: 1, type: " + third + "}]";
  };
  EXPECT_THAT(error({arguments("type: float, count: n", "float")}),
              HasSubstr("c does not fit parameter 3"));
  EXPECT_THAT(error({arguments("type: double, count: n", "int")}),
              HasSubstr("which is float const*"));
  EXPECT_THAT(error({arguments("type: double, value: 1", "int")}),
              HasSubstr("b does not fit parameter 2"));
  EXPECT_EQ(
      project.try_plan(scale_config({arguments("type: pointer, value: 0", "unsigned")})).status, 0);
  EXPECT_THAT(parameter_types("_Z1kSt4pairIifEPFviiEd"),
              ElementsAre("std::pair<int, float>", "void (*)(int, int)", "double"));
  EXPECT_THAT(parameter_types("axpy"), IsEmpty());
}

TEST_F(Plan, HoldsSymbolsAgainstTheKernelAndWarnsOfUnsetOnes) {
  project.write(
      "k.cu",
      "__constant__ float taps[4]; __device__ int bias; __device__ int set = 1;\n"
      "__global__ void scale(float* out, float* in, int n) { out[n] = taps[n] + bias + set; }");
  EXPECT_THAT(project.plan(scale_config({"symbols: {taps: {type: float, count: 3}}"})).warnings,
              ElementsAre(HasSubstr("Nothing initialises bias,")));
  EXPECT_THAT(error({"symbols: {name: tap, type: float, count: 4}"}),
              HasSubstr("Did you mean \"taps\"?"));
  EXPECT_THAT(error({"symbols: {name: taps, type: float, count: 5}"}),
              HasSubstr("takes 20 bytes here, but 16 in the source"));
}

TEST_F(Plan, HostCodeWithNoNvccIsTheEnvironmentsFault) {
  project.write("k.cu", "#include <vector>\n" + kScaleSource);
  project.environment.emplace_back("CUDACXX=/no/such/nvcc");
  const Result result = project.try_plan(scale_config());
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("needs nvcc"));
}

TEST_F(Plan, ADamagedCubinIsRefusedAndNeverReadPastItsEnd) {
  Unit unit{
      .source = project.path("k.cu"), .scan = std::make_shared<SourceScan>(), .arch = "sm_90"};
  const Compiled whole = compile(unit, find_toolchain());
  int refused = 0;
  for (std::size_t at = 0; at < whole.cubin.size(); at += 3) {
    Compiled damaged = whole;
    damaged.cubin[at] = '\xff';
    try {
      describe_kernel(damaged, unit, "scale", {});
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 20);
  EXPECT_THROW(parse_usage("", "scale"), UnreadableBinary);
}

}  // namespace
}  // namespace launchtune::test
