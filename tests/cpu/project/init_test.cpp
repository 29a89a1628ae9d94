// `launchtune init`, with the real compiler.

#include <random>

#include "base/text.h"
#include "plan/compile/declarations.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

const std::string kSource = R"(
#include "types.h"
__constant__ real taps[2][3];
// __global__ void commented(int n) {}
#if 0
__global__ void left_out(int n) {}
#endif
#define MAKE(name) __global__ void name(int* out) { *out = 1; }
MAKE(made)
extern "C" __global__ void __launch_bounds__(256) blur(real* __restrict__ out, const real* in, int width, int height, Mode mode) {
  extern __shared__ float tile[];
  out[blockIdx.y * width + threadIdx.x] = in[height] * taps[mode][1] + tile[0];
}
namespace solver { namespace {
template <typename T, int kBlock = 64> __global__ void flux(Mesh<T> mesh, const unsigned* order) { mesh.cells[order[0]] = kBlock; }
} void host() { flux<double, 128><<<1, 128>>>({}, nullptr); } }
template <class T, int Unroll> __global__ void never(T* data, size_t n) { data[n] = Unroll; }
__global__ void twin(float* a) { *a = 1; }
__global__ void twin(double* a) { *a = 1; }
__global__ void sample(float* out, cudaTextureObject_t image) { *out = tex1Dfetch<float>(image, 0); }
__global__ void walk(Tree tree) { tree.nodes->left = 0; }
__global__ void derived(Child child) {}
)";

const std::string kTypes = R"(
typedef float real;
enum Mode : char { kSharp, kSoft };
struct __align__(16) Box { float low[3], high; };
template <class T> struct Mesh {
  static constexpr int kSides = 3;
  T* cells;
  Box box;
  int num_cells = 0;
  __device__ int size() const { return num_cells; }
};
struct Node { int left; };
typedef struct { Node* nodes; } Tree;
struct Child : Box { int more; };
)";

class Init : public ::testing::Test {
 protected:
  Project project;
};

TEST_F(Init, WritesRealTypesAndItsConfigPlansOnceFilledIn) {
  project.write("src/all.cu", kSource);
  project.write("inc/types.h", kTypes);
  const Result result =
      project.launchtune({"init", "src/all.cu", "-I", "inc", "-D", "NOTE={a: \"b\"}"});
  ASSERT_EQ(result.status, 0) << result.err;
  const std::string config = read_file(project.path("src/all.yaml"));
  for (const char* part :
       {"include: [../inc]",
        "- {name: out, type: float, count: <fill in>, access: read_write}",
        "- {name: in, type: float, count: <fill in>, access: read}",
        "- {name: width, type: int, value: width}",
        "- {name: mode, type: int8, value: <fill in>}",
        "- {name: taps, type: float, count: 6, fill: <fill in>}",
        "threads: [<fill in>, <fill in>]",
        "shared_bytes: <fill in>",
        "LAUNCHTUNE_BOUNDS_blur",
        "entry: \"solver::flux<double, {block.x}>\"",
        "block: 128",
        "- {name: cells, type: double, count: num_cells",
        "align: 16",
        "- {name: low, type: float, length: 3, value: <fill in>}",
        "- {name: order, type: unsigned int, count: num_cells, access: read, fill: <fill in>}",
        "entry: \"never<float, <fill in>>\"",
        "name: twin_2",
        "entry: _Z4twinPd",
        "image is a texture",
        "{name: left, type: int, fill: <fill in>}",
        "child is a Child, whose layout is not plain",
        "- name: made"}) {
    EXPECT_THAT(config, HasSubstr(part));
  }
  EXPECT_THAT(config, AllOf(Not(HasSubstr("commented")), Not(HasSubstr("left_out")),
                            Not(HasSubstr("kSides"))));

  const Result unfilled = project.launchtune({"plan", "src/all.yaml", "--arch", "sm_90"});
  EXPECT_EQ(unfilled.status, 2);
  EXPECT_THAT(unfilled.err, HasSubstr("<fill in> is still on lines "));
  std::string filled =
      replace_all(replace_all(config, "<fill in>", "4"), "maxnreg: auto", "maxnreg: none");
  project.write("src/all.yaml",
                replace_all(filled, "{block: [64, 128, 256, 512, 1024]}", "{block: 128}"));
  const Result plan = project.launchtune({"plan", "src/all.yaml", "--arch", "sm_90"});
  EXPECT_EQ(plan.status, 0) << plan.err;
}

TEST_F(Init, DraftsAKernelsOwnCapWhereItsFileHasOthers) {
  const auto draft = [&] { return project.launchtune({"init", "k.cu", "-o", "-"}).out; };
  EXPECT_THAT(draft(), AllOf(HasSubstr("maxrregcount: auto"), Not(HasSubstr("maxnreg"))));
  project.write("k.cu", kScaleSource + "__global__ void other(int* a) { *a = 1; }");
  EXPECT_THAT(draft(), AllOf(HasSubstr("  maxnreg: auto"), HasSubstr("# maxrregcount: auto")));
}

TEST_F(Init, DraftsWhatTheCompiledCodeShows) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"init_helpers", {"shared_bytes: <fill in>", "{name: gain, type: float, value: <fill in>}"}},
      {"init_macros", {"define: {BLOCK: \"{block.x}\"}", "parameters: {PER_THREAD: [1, 2, 4]}"}},
      {"init_plain_struct", {"{name: strength, type: double, value: <fill in>}"}},
      {"fp8", {"type: __nv_fp8_e4m3"}},
      {"grid_sync", {"cooperative: true"}},
      {"grid_parameter", {"waves: auto"}},
      {"recursion_stack", {"limits: {stack:"}}};
  for (const auto& [name, parts] : cases) {
    project.write("k.cu", case_file(name + "/k.cu"));
    const std::string config = project.launchtune({"init", "k.cu", "-o", "-"}).out;
    for (const std::string& part : parts) EXPECT_THAT(config, HasSubstr(part)) << name;
    EXPECT_THAT(config, Not(HasSubstr("registration"))) << name;
  }
}

TEST_F(Init, TakesNvccFlagsAndAForcedInclude) {
  project.write("src/k.cu", replace_all(kScaleSource, "float", "real"));
  project.write("my inc/config.h", "typedef double real;");
  const Result result = project.launchtune(
      {"init", "src/k.cu", "--nvcc-flags", "--use_fast_math -include 'my inc/config.h'"});
  ASSERT_EQ(result.status, 0) << result.err;
  const std::string config = read_file(project.path("src/k.yaml"));
  EXPECT_THAT(config, AllOf(HasSubstr("type: double"), HasSubstr("use_fast_math")));
  project.write("src/k.yaml", replace_all(config, "<fill in>", "64"));
  const Result plan =
      project.launchtune({"plan", "src/k.yaml", "--arch", "sm_90", "--budget", "1"});
  EXPECT_EQ(plan.status, 0) << plan.err;
  EXPECT_THAT(
      project.launchtune({"init", "k.cu", "-o", "-", "--nvcc-flags", "-include none.h"}).err,
      HasSubstr("none.h"));
}

TEST_F(Init, ReplacesNothingUnasked) {
  project.write("k.yaml", "mine");
  EXPECT_THAT(project.launchtune({"init", "k.cu"}).err, HasSubstr("k.yaml: this file exists"));
  EXPECT_THAT(project.launchtune({"init", "k.cu", "-o", "k.cu", "--force"}).err,
              HasSubstr("the source itself"));
  EXPECT_THAT(project.launchtune({"init", "k.cu", "-o", "-"}).out, HasSubstr("threads: [n]"));
  EXPECT_EQ(read_file(project.path("k.yaml")), "mine");
  EXPECT_EQ(project.launchtune({"init", "k.cu", "--force"}).status, 0);
}

TEST_F(Init, SaysWhyItFindsNoKernel) {
  EXPECT_THAT(project.launchtune({"init", "k.cu", "--kernel", "scal"}).err,
              HasSubstr("Did you mean \"scale\""));
  project.write("k.cu", "int main() {}");
  EXPECT_THAT(project.launchtune({"init", "k.cu"}).err, HasSubstr("it has no kernel"));
  project.write("k.cu", "#include \"gone.h\"");
  EXPECT_THAT(project.launchtune({"init", "k.cu"}).err,
              AllOf(HasSubstr("gone.h"), HasSubstr("--database")));
  EXPECT_FALSE(fs::exists(project.path("k.yaml")));
}

TEST(Declarations, AnyTextIsReadToItsEnd) {
  std::mt19937 random(8);
  const std::string whole = kTypes + kSource;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = whole.substr(random() % 200, random() % whole.size());
    for (int edit = 0; edit < 5 && !text.empty(); ++edit)
      text[random() % text.size()] = "(){}<>[];,:=#\" "[random() % 15];
    Declarations found;
    read_declarations(text, found);
    for (const WrittenKernel& kernel : found.kernels) EXPECT_NE(kernel.name, "");
  }
}

}  // namespace
}  // namespace launchtune::test
