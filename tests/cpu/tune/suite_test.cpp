// The baselines are compiled while the driver starts.

#include "tune/suite.h"

#include <set>

#include "support/project.h"
#include "support/scripted_device.h"

namespace launchtune::test {
namespace {

std::set<fs::path> builds_in(const TempDir& cache) {
  std::set<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache.path())) {
    if (entry.path().extension() == ".lt1") names.insert(entry.path().filename());
  }
  return names;
}

class EarlyBaselines : public ::testing::Test {
 protected:
  Spec load(const std::string& config) { return load_spec({project.write("k.yaml", config)}); }
  static void plan(const Spec& spec, BuildQueue& builder) {
    make_plan(spec, Script().gpu.limits, "sm_90", builder, {});
  }

  Project project;
  TempDir cache;
  BuildQueue queue{find_toolchain(), cache.path(), 3};
};

TEST_F(EarlyBaselines, AreAmongTheSweepsOwnBuilds) {
  project.write("k.cu", "__device__ int scale_by[U];\n" + kScaleSource);
  const Spec spec = load(scale_config(
      {"problem: {n: [1000, 2000]}", "baseline: {block: 64, maxrregcount: 32, parameters: {U: 2}}",
       "sweep: {block: [64, 256], maxrregcount: 32, parameters: {U: [1, 2]}}"}));
  start_baselines(spec, 90, queue);
  ASSERT_TRUE(eventually([&] { return builds_in(cache).size() == 1; }));

  const TempDir usual;
  BuildQueue usual_queue(find_toolchain(), usual.path(), 2);
  plan(spec, usual_queue);
  EXPECT_THAT(builds_in(usual), Contains(*builds_in(cache).begin()));
}

TEST_F(EarlyBaselines, AKernelThatNeedsToKnowMoreOrIsAtFaultIsLeftToItsPlan) {
  const auto another = [](const std::vector<std::string>& keys) {
    return scale_config(keys).substr(std::size("kernels:"));
  };
  const Spec spec = load(scale_config({"problem: {n: 1000 * device.sms}"}) +
                         another({"name: old", "compile: {arch: sm_80}"}) +
                         another({"name: sound", "entry: scale"}));
  start_baselines(spec, 90, queue);
  EXPECT_TRUE(eventually([&] { return builds_in(cache).size() == 1; }));
  EXPECT_THAT(input_error_of([&] { plan(spec, queue); }), HasSubstr("does not run on sm_90"));
}

}  // namespace
}  // namespace launchtune::test
