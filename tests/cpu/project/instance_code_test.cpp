// The kernel that marks a template's instance leaves no trace in the code that is recommended.

#include <map>

#include "plan/compile/binary.h"
#include "project/capture/host/source_match.h"
#include "support/patching.h"

namespace launchtune::test {
namespace {

/// ptxas orders the addresses of these functions by what else the module has.
class InstanceThatCalls : public Patching, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const std::map<std::string, std::string> calls{{"assert", "assert(n > 0);"},
                                                   {"printf", R"(if (n < 0) printf("%d", n);)"},
                                                   {"malloc", "*(void**)out = malloc(n);"}};
    project.write("k.cu",
                  "#include <cassert>\n#include <cstdio>\n"
                  "__device__ float table[8] = {1};\n"
                  "template <int N> __global__ void "
                  "scale(float* out, const float* in, int n) {\n" +
                      calls.at(GetParam()) +
                      "\nout[n] = N * in[n] + table[n & 7];\n}\n"
                      "void f() { scale<1><<<1, 1>>>(0, 0, 0); }\n");
  }
};

TEST_P(InstanceThatCalls, PassesTheReleaseCheckHoweverItWasCompiled) {
  for (const std::string key : {"compile: {compiler: auto}", "compile: {compiler: nvcc}",
                                "sweep: {block: [128, 256], maxnreg: [none, 48]}"}) {
    SCOPED_TRACE(key);
    make_fastest(0, 256);
    const Sweep sweep = store(scale_config({"entry: scale<1>", key})).sweeps.at(0);
    EXPECT_THAT(sweep.warnings, Not(Contains(HasSubstr("different code"))));
    ASSERT_EQ(export_runs().status, 0);
    expect_check_passes();
  }
}

TEST_P(InstanceThatCalls, IsSeenToBeTheProgramsCode) {
  const auto matches_build_with = [&](const std::string& flag) {
    EXPECT_EQ(build("#include \"k.cu\"\n", {"-cubin", "-arch=sm_90", flag}), "");
    const std::string program = read_file(project.path("app"));
    Snapshot snapshot;
    snapshot.launch.symbol = kernel_symbols(Elf(program)).at(0);
    snapshot.facts = kernel_facts(Elf(program), snapshot.launch.symbol);
    Unit unit{.source = project.path("k.cu"), .compiler = CompilerChoice::nvcc, .arch = "sm_90"};
    unit.scan = std::make_shared<const SourceScan>(scan_source(unit.source, {}, {}));
    return match_source(unit, snapshot, queue).same_code;
  };
  EXPECT_TRUE(matches_build_with("-O2"));
  EXPECT_FALSE(matches_build_with("-ftz=true"));
}

TEST_P(InstanceThatCalls, StillCompilesWithDebugInformation) {
  for (const char* flag : {"-lineinfo", "-G"}) {
    Unit unit{
        .source = project.path("k.cu"), .instance = "scale<1>", .arch = "sm_90", .flags = {flag}};
    unit.scan = std::make_shared<const SourceScan>(scan_source(unit.source, {}, {}));
    const Build shipped = queue.request(unit.as_shipped());
    ASSERT_NE(shipped.get().cubin, "") << shipped.get().log;
    EXPECT_EQ(describe_kernel(shipped.get(), unit.as_shipped(), unit.instance, {}).symbol,
              "_Z5scaleILi1EEvPfPKfi");
  }
}

INSTANTIATE_TEST_SUITE_P(Library, InstanceThatCalls,
                         ::testing::Values("assert", "printf", "malloc"));

}  // namespace
}  // namespace launchtune::test
