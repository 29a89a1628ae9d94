#include "tune/search/search.h"

#include <fmt/core.h>

#include <random>
#include <set>
#include <span>

#include "plan/space/legal_points.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

/// Four dimensions of eight values. The one optimum lies beside the half of the space that fails.
class Valley : public Evaluator {
 public:
  static constexpr std::size_t kPoints = 4096;

  Valley(bool modelled, std::uint64_t seed, std::size_t budget, std::size_t width = 1)
      : budget_(budget) {
    SearchSpaceBuilder builder;
    for (std::size_t d = 0; d < 4; ++d) {
      std::vector<double> values(kPoints);
      for (std::size_t point = 0; point < kPoints; ++point) values[point] = digit(point, d);
      builder.add(values, SearchSpaceBuilder::Kind::ordered);
    }
    const SearchSpace space = builder.finish();
    search(*(modelled ? make_model_strategy(space, seed) : std::make_unique<Strategy>(space, seed)),
           *this, width);
  }

  bool has_budget() override { return points.size() < budget_; }
  Begun begin(std::size_t proposed) override {
    points.push_back(proposed);
    most_under_way = std::max(most_under_way, points.size() - finished_);
    return {proposed, true};
  }
  std::optional<Finished> finish() override {
    const std::size_t point = points[finished_++];
    if (digit(point, 0) > 3) {
      ++failures;
      return Finished{point};
    }
    double time = 10;
    for (std::size_t d = 0; d < 4; ++d)
      time += std::abs(digit(point, d) - 3 - static_cast<double>(d));
    best = std::min(best, time);
    return Finished{point, time};
  }

  std::vector<std::size_t> points;
  std::size_t most_under_way = 0;
  int failures = 0;
  double best = HUGE_VAL;

 private:
  static double digit(std::size_t point, std::size_t d) {
    return static_cast<double>(point >> 3 * d & 7);
  }

  std::size_t budget_;
  std::size_t finished_ = 0;
};

TEST(Strategy, TheModelFindsWhatRandomSamplingDoesNotAndAvoidsFailures) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    const Valley model(true, seed, 80);
    const Valley random(false, seed, 80);
    EXPECT_EQ(model.best, 10);
    EXPECT_GT(random.best, 10);
    EXPECT_LT(model.failures, random.failures * 2 / 3);
  }
}

TEST(Strategy, RepeatsUnderASeedAndNeverRepeatsAPoint) {
  const Valley first(true, 1, 230, 8);
  EXPECT_EQ(first.most_under_way, 8);
  EXPECT_EQ(std::set(first.points.begin(), first.points.end()).size(), 230);
  EXPECT_TRUE(std::ranges::equal(Valley(true, 1, 40, 8).points, std::span(first.points).first(40)));
  EXPECT_NE(Valley(true, 2, 40, 8).points, Valley(true, 1, 40, 8).points);
  const Valley all(false, 1, 10'000);
  EXPECT_EQ(std::set(all.points.begin(), all.points.end()).size(), Valley::kPoints);
}

class LegalPoints : public ::testing::Test {
 protected:
  void add(const std::string& name, const std::vector<Value>& values) {
    factors.push_back({{scope.add(name, kFromParameters)}, values});
  }
  void add_range(const std::string& name, std::int64_t from, std::int64_t to) {
    std::vector<Value> values;
    for (std::int64_t value = from; value <= to; ++value) values.emplace_back(value);
    add(name, values);
  }
  std::vector<std::size_t> points(const std::vector<std::string>& texts) {
    conditions.clear();
    for (const std::string& text : texts)
      conditions.emplace_back(text, Location(), scope, kPerCandidate);
    return legal_points(factors, conditions, Bindings(scope.size()), 1'000'000);
  }

  Scope scope;
  std::vector<Factor> factors;
  std::vector<Expression> conditions;
};

TEST_F(LegalPoints, AgreeWithTryingEveryCombination) {
  add_range("a", -2, 3);
  add_range("b", 1, 4);
  add("c", {0.5, -1.25, std::int64_t{7}});
  add_range("d", 0, 3);
  std::mt19937 random(5);
  const auto pick = [&](const std::vector<const char*>& words) {
    return words[random() % words.size()];
  };
  const std::function<std::string(int)> term = [&](int depth) -> std::string {
    if (depth == 0) return pick({"a", "b", "c", "d", "2", "5"});
    const std::string left = term(depth - 1);
    const std::string right = term(static_cast<int>(random() % depth));
    return fmt::format(
        fmt::runtime(pick({"({} + {})", "({} - {})", "({} * {})", "({} / b + {})", "({} // b - {})",
                           "({} % b * {})", "min({}, {})", "max({}, {})", "({} < {})",
                           "({} >= {} > 0)", "({} == {})", "({} != {})", "({} <= {})",
                           "({} and {})", "({} or not {})", "({} if a else {})"})),
        left, right);
  };
  for (int round = 0; round < 400; ++round) {
    const std::vector<std::string> texts{term(3), term(2)};
    const std::vector<std::size_t> found = points(texts);
    std::vector<std::size_t> expected;
    for (std::size_t place = 0; place < 288; ++place) {
      Bindings bindings(scope.size());
      for (std::size_t i = factors.size(), rest = place; i-- > 0; rest /= factors[i].size())
        bindings[factors[i].slots[0]] = factors[i].values[rest % factors[i].size()];
      if (conditions[0].holds(bindings) && conditions[1].holds(bindings)) expected.push_back(place);
    }
    ASSERT_EQ(found, expected) << texts[0] << "; " << texts[1];
  }
}

TEST_F(LegalPoints, AnEarlierConditionStillGuardsALaterOne) {
  add_range("a", 0, 2);
  add_range("b", 0, 1);
  EXPECT_THAT(points({"a ** 1 > b", "2 % a == 0"}), ElementsAre(2, 4, 5));
  EXPECT_THAT(input_error_of([&] { points({"2 % a == 0", "a ** 1 >= b"}); }), HasSubstr("zero"));
}

TEST_F(LegalPoints, PruneAProductThatCouldNeverBeWalked) {
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) add_range(name, 0, 999);
  EXPECT_EQ(points({"a + b + c + d + e + f <= 2"}).size(), 28);
  EXPECT_EQ(points({"a + b + c + d == 0", "e ** 2 == f"}).size(), 32);
}

class Budgeted : public ScriptedCli {
 protected:
  Budgeted() { configure(""); }

  void configure(const std::string& more, const std::string& problem = "problem: {n: 100000}") {
    project.write("k.cu", kScaleSource);
    project.write("k.yaml",
                  scale_config({"sweep: {block: {from: 4, to: 1100, step: 4}, maxrregcount: none" +
                                    more + "}",
                                problem}));
  }

  std::vector<std::int64_t> blocks_in(const std::string& folder, std::size_t sweep = 0) {
    std::vector<std::int64_t> blocks;
    const StoredRun run = stored(folder);
    for (const Row& row : run.sweeps.at(sweep).rows) blocks.push_back(row.configuration.block[0]);
    return blocks;
  }
};

TEST_F(Budgeted, ARunSaysHowMuchItSaw) {
  const Result result = call({"run", "k.yaml", "--budget", "30", "-o", "out", "--details"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("saw 30 of the 256 configurations (12%)"),
                                HasSubstr("knee rests on a sample")));
  const Sweep sweep = stored("out").sweeps[0];
  EXPECT_EQ(sweep.rows[sweep.baseline].configuration.block[0], 256);
  EXPECT_EQ(sweep.rows[sweep.verdict->fastest].configuration.block[0], 4);
  EXPECT_TRUE(sweep.is_sample() && sweep.origin);
  EXPECT_THAT(read_file(project.path("out/run.json")), HasSubstr("\"from_sample\":true"));
  EXPECT_THAT(call({"export", "out"}).out, HasSubstr("among 30 of its 256"));
  errors_of(0, {"bench", "out", "-o", "benched"});
}

TEST_F(Budgeted, ComesFromTheConfigUnlessTheCommandLineHasOne) {
  configure(", budget: 12, strategy: random, seed: 9");
  errors_of(0, {"run", "k.yaml", "-o", "a"});
  errors_of(0, {"run", "k.yaml", "-o", "b", "--budget", "20"});
  errors_of(0, {"run", "k.yaml", "-o", "c", "--seed", "10"});
  std::vector<std::int64_t> longer = blocks_in("b");
  EXPECT_EQ(longer.size(), 20);
  longer.resize(12);
  EXPECT_EQ(blocks_in("a"), longer);
  EXPECT_NE(blocks_in("a"), blocks_in("c"));
  EXPECT_THAT(call({"plan", "k.yaml", "--arch", "sm_90"}).out, HasSubstr("only 12 of the 256"));
  for (const char* budget : {"none", "275"}) {
    EXPECT_THAT(call({"run", "k.yaml", "--budget", budget, "-o", "all", "--force"}).out,
                Not(HasSubstr("sample")));
    EXPECT_EQ(blocks_in("all").size(), 275);
  }
}

TEST_F(Budgeted, ATimeEndsTheSearchUnlessTheSpaceEndsFirst) {
  errors_of(0, {"run", "k.yaml", "-o", "short", "--budget", "0.000001s"});
  EXPECT_THAT(blocks_in("short"), ElementsAre(256));
  EXPECT_THAT(call({"run", "k.yaml", "-o", "long", "--budget", "2h"}).out,
              Not(HasSubstr("sample")));
  EXPECT_EQ(blocks_in("long").size(), 256);
}

TEST_F(Budgeted, AResumedSearchMakesTheSameChoices) {
  configure(", budget: 40, parameters: {UNUSED: [1, 2, 3]}");
  errors_of(0, {"run", "k.yaml", "-o", "whole"}, {"SCRIPT_WRONG=8"});
  const std::size_t all = launches().size();
  for (const std::size_t at : {std::size_t{90}, all - 5}) {
    fs::remove_all(project.path("cut"));
    EXPECT_NE(call({"run", "k.yaml", "-o", "cut"},
                   {"SCRIPT_WRONG=8", fmt::format("SCRIPT_KILL_AT={}", at)})
                  .status,
              0);
    EXPECT_THAT(errors_of(2, {"run", "k.yaml", "-o", "cut", "--resume", "--seed", "2"}),
                HasSubstr("cannot be resumed"));
    errors_of(0, {"run", "k.yaml", "-o", "cut", "--resume"}, {"SCRIPT_WRONG=8"});
    EXPECT_EQ(blocks_in("cut"), blocks_in("whole"));
  }
  EXPECT_LT(launches().size(), all / 2);
}

TEST_F(Budgeted, ALaterSizeBeginsWithTheWinnerOfAnEarlierOne) {
  configure(", budget: 25", "problem: {n: [1000, 2000]}");
  errors_of(0, {"run", "k.yaml", "-o", "out"});
  EXPECT_EQ(blocks_in("out", 1).at(1), blocks_in("out").at(stored("out").sweeps[0].verdict->best));
}

TEST_F(Budgeted, BuffersSuitEveryConfigurationThatMayBeChosen) {
  project.write("k.yaml",
                scale_config({"sweep: {budget: 2}",
                              "args: [{name: out, type: float, count: block.x}, {name: in, type: "
                              "float, count: n, access: read}, {name: n, type: int, value: n}]"}));
  EXPECT_THAT(errors_of(2, {"run", "k.yaml"}), HasSubstr("differs between configurations"));
}

TEST_F(Budgeted, ALongSweepSuggestsOne) {
  EXPECT_THAT(errors_of(0, {"run", "k.yaml"}), Not(HasSubstr("--budget")));
  EXPECT_THAT(errors_of(0, {"run", "k.yaml"}, {"SCRIPT_SLOWDOWN=1000"}),
              HasSubstr("all 275 configurations will take about 7min; to search them instead, stop "
                        "this and give --budget 39s"));
}

TEST_F(Budgeted, BadValuesAreExplained) {
  for (const char* budget : {"0", "-5s", "1.5", "10m", "soon", "inf", "s"})
    EXPECT_THAT(errors_of(2, {"run", "k.yaml", std::string("--budget=") + budget}),
                HasSubstr("60s, 5min or 2h"))
        << budget;
  EXPECT_THAT(errors_of(2, {"run", "k.yaml", "--seed", "3"}), HasSubstr("Add --budget"));
  configure(", budget: [1]");
  EXPECT_THAT(errors_of(2, {"run", "k.yaml"}), HasSubstr("k.yaml:7"));
}

}  // namespace
}  // namespace launchtune::test
