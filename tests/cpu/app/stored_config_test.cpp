// A saved run stays usable, whatever its config was like and whichever tool has rewritten its JSON.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/export.h"
#include "app/plan.h"
#include "base/text.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

using StoredConfig = ScriptedCli;

TEST_F(StoredConfig, MayLieInAFolderWithCharactersThatTypedYamlRefuses) {
  const std::string folder = "my\u00a0\u201ckernels\u201d";
  project.write(folder + "/k.cu", kScaleSource);
  project.write(folder + "/k.yaml", scale_config());
  errors_of(0, {"run", folder + "/k.yaml", "--out", "tuning"});
  errors_of(0, {"export", "tuning"});
  EXPECT_THAT(read_file(project.path("tuned/tuned.h")), HasSubstr("namespace scale"));
  errors_of(0, {"bench", "tuning"});
}

TEST_F(StoredConfig, MayBeLargerThanOneConfigFile) {
  const std::string sweep = fmt::format("sweep: {{block: [{}], maxrregcount: none}}",
                                        join(std::vector<std::string>(37'000, "128"), ", "));
  for (const std::string name : {"a", "b"})
    project.write(name + ".yaml", "kernels:\n" + another_kernel(name, {sweep}));
  errors_of(0, {"run", "a.yaml", "b.yaml", "--out", "tuning"});
  ASSERT_GT(stored("tuning").config_json.size(), 256 << 10);
  errors_of(0, {"export", "tuning"});
  EXPECT_THAT(read_file(project.path("tuned/tuned.h")),
              AllOf(HasSubstr("namespace a "), HasSubstr("namespace b ")));
}

TEST_F(StoredConfig, IsStillARunWithItsKeysSorted) {
  project.write("k.yaml", scale_config({"problem: {rows: 1000, n: 100 * rows}"}));
  errors_of(0, {"run", "k.yaml", "--out", "tuning"});
  const std::string text =
      nlohmann::json::parse(read_file(project.path("tuning/run.json"))).dump(2);
  project.write("sorted.json", text);
  errors_of(0, {"bench", "sorted.json", "--out", "bench"});
  EXPECT_EQ(stored("bench").sweeps.at(0).rows.back().configuration.block[0], 64);

  project.write("cut.json", text.substr(0, text.size() / 2));
  EXPECT_THAT(errors_of(2, {"bench", "cut.json"}), HasSubstr("cut short"));
  project.write("tuning/run.json", text);
  EXPECT_THAT(errors_of(0, {"run", "k.yaml", "--out", "tuning", "--resume"}),
              HasSubstr("is finished"));
}

TEST_F(StoredConfig, OneWorkflowTakesWhatAnotherMade) {
  std::vector<std::string> stages;
  Feedback feedback;
  feedback.progress = [&](const std::string& sweep, std::string_view stage, std::size_t,
                          std::size_t) { stages.push_back(fmt::format("{}: {}", sweep, stage)); };
  const StoredRun plan =
      plan_kernels({.sweep = {.configs = {project.path("k.yaml")}, .no_cache = true},
                    .arch = "sm_90",
                    .out = project.path("plan")},
                   feedback);
  EXPECT_THAT(stages, Contains("scale n=100000: compiling"));
  EXPECT_EQ(plan.sweeps.at(0).rows.size(), 3);

  const ExportResult exported = export_winners(
      {.runs = {project.path("plan")}, .out = project.path("tuned"), .baseline = true}, feedback);
  EXPECT_THAT(read_file(exported.folder / "tuned.h"), HasSubstr("dim3(256, 1, 1)"));
}

}  // namespace
}  // namespace launchtune::test
