#include "results/report/history.h"

#include <fmt/core.h>

#include <random>

#include "base/text.h"
#include "support/benches.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

class Histories : public ScriptedCli {
 protected:
  /// Stores a bench for each night. Their names run against their dates.
  void store(int nights, const std::function<void(int, Sweep&)>& make) {
    for (int night = 0; night < nights; ++night) {
      StoredRun run = run_with({retimed_at("k", 100)});
      make(night, run.sweeps[0]);
      run.started = fmt::format("2026-01-01T00:{:02}:00Z", night);
      run.commit = fmt::format("c{}", night);
      project.write(fmt::format("runs/n{}/run.json", 99 - night), to_json(run));
    }
  }
};

std::vector<double> noisy_levels(std::mt19937& random, std::size_t count, double deviation) {
  std::normal_distribution<double> noise(0, deviation);
  std::vector<double> levels(count);
  for (double& level : levels) level = noise(random);
  return levels;
}

TEST(Jumps, AStepIsFoundAtItsFirstRunAmongNoiseAndSpikes) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> levels = noisy_levels(random, 80, 0.004);
    const std::size_t at = 20 + random() % 55;
    for (std::size_t i = at; i < levels.size(); ++i) levels[i] += trial % 2 == 0 ? 0.05 : -0.05;
    levels[1 + random() % 15] += 0.2;
    const std::vector<Jump> jumps = find_jumps(levels, 0.03, 0.004);
    ASSERT_EQ(jumps.size(), 1) << trial;
    EXPECT_EQ(jumps[0].point, at);
    EXPECT_NEAR(std::abs(std::log(jumps[0].ratio)), 0.05, 0.012);
  }
}

TEST(Jumps, StepsOnNeighbouringNightsAreEachFound) {
  const std::vector<Jump> jumps = find_jumps({0, 0, 0, 0.05, 0.1, 0.1, 0.1, 0}, 0.03, 0.002);
  ASSERT_EQ(jumps.size(), 3);
  EXPECT_THAT((std::vector{jumps[0].point, jumps[1].point, jumps[2].point}), ElementsAre(3, 4, 7));
  EXPECT_THAT((std::vector{jumps[0].confirmed, jumps[1].confirmed, jumps[2].confirmed}),
              ElementsAre(true, true, false));
}

TEST(Jumps, NeitherNoiseNorCreepIsAStep) {
  std::mt19937 random(5);
  for (const double deviation : {0.002, 0.01, 0.03})
    EXPECT_THAT(find_jumps(noisy_levels(random, 1000, deviation), 0.03, deviation), IsEmpty());
  std::vector<double> levels = noisy_levels(random, 100, 0.001);
  for (std::size_t i = 0; i < levels.size(); ++i) levels[i] += 0.01 * static_cast<double>(i);
  EXPECT_THAT(find_jumps(levels, 0.03, 0.001), IsEmpty());
}

TEST_F(Histories, NamesTheRunAndTheCommitOfAStepAndWhatChanged) {
  store(12, [](int night, Sweep& sweep) {
    if (night >= 7) (sweep = retimed_at("k", 110)).rows[0].resources->registers = 40;
    if (night == 3) break_row(sweep.rows[0], Status::crashed);
  });
  const Result result = call({"history", "runs", "--out", "h.html"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("A step of +10.0% first appears in run n92 (commit c7), after "
                                    "commit c6. Changed: registers 32 -> 40."));
  EXPECT_THAT(result.out, AllOf(HasSubstr("It has no time in 1 run, last in run n96"),
                                Not(HasSubstr("creep"))));
  EXPECT_EQ(read_file(project.path("h.html")), call({"history", "runs", "--format", "html"}).out);
  errors_of(1, {"history", "runs", "--baseline", "runs/n99"});
  errors_of(0, {"history", "runs", "--baseline", "runs/n91"});
  errors_of(0, {"history", "runs", "--baseline", "runs/n99", "--threshold", "k=11%"});
}

TEST_F(Histories, FindsCreepThatNoNightShows) {
  store(30, [](int night, Sweep& sweep) { sweep = retimed_at("k", 100 + 0.2 * night); });
  const Result result = call({"history", "runs", "--baseline", "runs/n99"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("+5.6% against the pinned baseline"),
                                HasSubstr("Slow creep"), Not(HasSubstr("A step"))));
}

TEST_F(Histories, RunsThatAreBrokenOrStoppedSinceThePinnedOneAreAFinding) {
  const std::vector<std::string> gate{"history", "runs", "--baseline", "runs/n99"};
  store(3, [](int night, Sweep& sweep) {
    if (night > 0) break_row(sweep.rows[0], Status::wrong_result);
  });
  Result result = call(gate);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("1 that worked there is broken"), Not(HasSubstr("Now"))));

  for (const std::string name : {"runs/n98/run.json", "runs/n97/run.json"}) {
    StoredRun run = stored(name);
    run.complete = false;
    project.write(name, to_json(run));
  }
  result = call(gate);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("every later run was stopped"));
  errors_of(0, {"history", "runs"});

  for (const std::string name : {"runs/n98/run.json", "runs/n97/run.json"})
    project.write(name, "{");
  EXPECT_THAT(call(gate).out, HasSubstr("no later run could be read, so nothing was compared"));
}

TEST_F(Histories, KeepsCachePoliciesApart) {
  store(8, [](int night, Sweep& sweep) {
    if (night >= 4) (sweep = retimed_at("k", 200)).cache = "warm";
  });
  EXPECT_THAT(call({"history", "runs"}).out,
              AllOf(HasSubstr("cold cache"), HasSubstr("warm cache"), Not(HasSubstr("A step"))));
  EXPECT_THAT(errors_of(2, {"history", "runs", "--baseline", "runs/n99"}),
              HasSubstr("no time for anything in the newest run"));
}

TEST_F(Histories, ADamagedFileIsNamedAndSkipped) {
  store(4, [](int, Sweep&) {});
  project.write("runs/n98/run.json", read_file(project.path("runs/n98/run.json"), 700));
  project.write("runs/plan.json", project.try_plan(scale_config()).out);
  fs::create_directory_symlink("n99", project.path("runs/a-link"));
  fs::create_directory_symlink(".", project.path("runs/circle"));
  const Result result = call({"history", "runs"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("3 runs"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("skipped runs/n98/run.json:"), HasSubstr("cut short"),
                                HasSubstr("plan.json: a plan")));
  fs::create_directory(project.path("empty"));
  EXPECT_THAT(errors_of(2, {"history", "empty"}), HasSubstr("no finished run"));
  EXPECT_THAT(errors_of(2, {"history", "k.cu"}), HasSubstr("not a folder"));
}

}  // namespace
}  // namespace launchtune::test
