#include <random>

#include "base/text.h"
#include "results/json/run_json.h"
#include "results/json/tuning_json.h"
#include "results/report/formats.h"
#include "results/report/tuning.h"
#include "support/project.h"
#include "support/sweeps.h"

namespace launchtune::test {
namespace {

StoredRun run_of(Sweep sweep) {
  return {.complete = true, .environment = {"GPU", "sm_90"}, .sweeps = {std::move(sweep)}};
}

StoredRun typical_run() {
  Row twin = timed_row(128, 128, 0.3125, 361);
  twin.same_as = 1;
  const Row wrong{.configuration = {{{96, 1, 1}}},
                  .status = Status::wrong_result,
                  .reason = "out[3] is 1, expected 2"};
  return run_of(judged({timed_row(256, {}, 1, 397), timed_row(128, 96, 0.3125, 361), twin,
                        timed_row(32, 255, 0.125, 500), timed_row(1024, {}, 1, 390), wrong}));
}

TEST(TextReport, GivesTheAnswerInWordsAndThenTheTable) {
  EXPECT_EQ(to_text_report(typical_run(), 2), R"(k  GPU, cold cache
Use block 128 with -maxrregcount=128: 361 us, 1.10x faster than the baseline (block 256, no cap).
Among the swept configurations, occupancy stops helping at 31%. The best at 100% is 8% slower.

cudaOccupancyMaxPotentialBlockSize would pick 1024 threads: 390 us, 8% slower.

occupancy  best time  speed, against the fastest
      13%     500 us  #############################...........  72%
      31%     361 us  ######################################## 100%  knee
     100%     390 us  #####################################...  93%

rank  block   cap  regs  spills  occupancy  achieved  limiter        time          95%  n  note
   1  128     128    32       0        31%       28%  registers  361.0 us  361.0-361.0  1  recommended, +1 identical
   2  1024   none    32       0       100%       90%  registers  390.0 us  390.0-390.0  1
   3  256    none    32       0       100%       90%  registers  397.0 us  397.0-397.0  1  baseline
... and 1 more; --top 0 shows all

6 configurations: 5 ok, 1 wrong_result. Folded into a row with the same code and launch: 1.
  wrong_result: block 96, no cap: out[3] is 1, expected 2
)");
}

TEST(TextReport, ClaimsNoPlateauThatTheSweepDidNotSee) {
  const auto text = [](std::vector<Row> rows) {
    return to_text_report(run_of(judged(std::move(rows))), 10);
  };
  EXPECT_THAT(text({timed_row(32, {}, 0.5, 100)}),
              AllOf(HasSubstr("Keep the baseline"), HasSubstr("cannot show its effect")));
  EXPECT_THAT(text({timed_row(32, {}, 0.5, 200), timed_row(64, {}, 1, 100)}),
              HasSubstr("shows no point at which it stops helping"));
  EXPECT_THAT(text({timed_row(32, {}, 0.5, 100), timed_row(64, {}, 1, 101)}),
              HasSubstr("nothing lower was measured"));
  EXPECT_THAT(text({timed_row(32, {}, 0.5, 100), Row()}),
              HasSubstr("This answer is partial: 1 of 2"));
  EXPECT_THAT(text({Row{.status = Status::crashed}}), HasSubstr("nothing is ranked"));
}

TEST(Reports, UsersTextStaysText) {
  StoredRun run = typical_run();
  run.sweeps[0].kernel = "=cmd|\"a\",<b>\x1b[2J\n# x";
  EXPECT_THAT(to_csv(run), HasSubstr("\n\"'=cmd|\"\"a\"\",<b>"));
  EXPECT_THAT(to_markdown(run, 10), HasSubstr(R"(## =cmd\|"a",&lt;b&gt;\\x1b\[2J\\x0a\# x)"));
  EXPECT_THAT(to_text_report(run, 10), Not(HasSubstr("\x1b")));
  EXPECT_EQ(parse_run(to_json(run), {}).sweeps[0].kernel, run.sweeps[0].kernel);
}

TEST(CsvReport, HasEveryRowWithEveryColumn) {
  const std::string csv = to_csv(typical_run());
  const std::vector<std::string_view> lines = split(trim(csv), '\n');
  ASSERT_EQ(lines.size(), 7);
  EXPECT_EQ(lines[3],
            "k,,2,128,1,1,1,1,1,128,,ok,1,true,false,1,361,360.99,361.01,1,32,false,0,0,0,0,0,4,"
            "registers,0.3125,0.28125,nvrtc,hash,,,maxrregcount");
  EXPECT_EQ(split(lines[0], ',').size(), split(lines[3], ',').size());
}

TEST(RunJson, SurvivesARoundTripAndExplainsItsNulls) {
  const std::string text = to_json(typical_run());
  EXPECT_EQ(to_json(parse_run(text, {})), text);
  EXPECT_THAT(text, HasSubstr(R"("time_us":"wrong_result")"));
}

/// What an older run becomes when it is written again: each row gains the name of its mechanism.
std::string without_mechanisms(const std::string& json) {
  return replace_all(replace_all(json, R"("mechanism":"none",)", ""),
                     R"("mechanism":"maxrregcount",)", "");
}

TEST(RunJson, Format1OpensWhole) {
  const fs::path fixture = LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/run-format-1.json";
  const StoredRun run = load_run(fixture);
  EXPECT_EQ(without_mechanisms(to_json(run)), read_file(fixture));
  EXPECT_THAT(to_text_report(run, 10), HasSubstr("wrong_result"));
}

TEST(RunJson, Format1WithLaddersAndDiagnosesOpensWhole) {
  for (const char* name : {"run-format-1-explained.json", "run-format-1-no-counters.json"}) {
    const fs::path fixture = fs::path(LAUNCHTUNE_SOURCE_DIR "/tests/fixtures") / name;
    const StoredRun run = load_run(fixture);
    EXPECT_EQ(without_mechanisms(to_json(run)), read_file(fixture));
    EXPECT_THAT(to_markdown(run, 10),
                AllOf(HasSubstr("more warps make it slower"), HasSubstr("across 2 sizes")));
  }
}

TEST(RunJson, Format1WithBoundsAndAnOriginOpensWhole) {
  const fs::path fixture = LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/run-format-1-bounds.json";
  const StoredRun run = load_run(fixture);
  EXPECT_EQ(to_json(run), read_file(fixture));
  EXPECT_THAT(
      to_text_report(run, 10),
      AllOf(HasSubstr("Use block 128 with __launch_bounds__(128, 6)"), HasSubstr("over bounds")));
}

TEST(RunJson, Format1OfASearchOpensWhole) {
  const fs::path fixture = LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/run-format-1-search.json";
  const StoredRun run = load_run(fixture);
  EXPECT_EQ(to_json(run), read_file(fixture));
  for (const std::string& report : {to_text_report(run, 10), to_markdown(run, 10), to_html(run)})
    EXPECT_THAT(report, AllOf(HasSubstr("saw 12 of the 6224"), HasSubstr("rests on a sample")));
}

TEST(RunJson, Format1WithAnAuditOpensWhole) {
  const fs::path fixture = LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/run-format-1-audit.json";
  const StoredRun run = load_run(fixture);
  EXPECT_EQ(to_json(run), read_file(fixture));
  for (const std::string& report : {to_text_report(run, 10), to_markdown(run, 10), to_html(run)})
    EXPECT_THAT(report, AllOf(HasSubstr("Output check: strong"),
                              HasSubstr("rejected for an access out of bounds")));
}

TEST(RunJson, SaysWhatIsWrongWithAFile) {
  const std::string text = to_json(typical_run());
  const auto error = [](const std::string& json) {
    return input_error_of([&] { parse_run(json, Location::of_file("run.json")); });
  };
  EXPECT_THAT(error(text.substr(0, text.size() / 2)), HasSubstr("cut short"));
  EXPECT_THAT(error("{\n\n}x"), HasSubstr("run.json:3: this is not valid JSON"));
  EXPECT_THAT(error("[]"), HasSubstr("not a launchtune run"));
  EXPECT_THAT(error(std::string(100'000, '[')), HasSubstr("nested"));
  EXPECT_THAT(error(replace_all(text, "\"format\": 1", "\"format\": 2")),
              HasSubstr("newer launchtune"));
  EXPECT_THAT(error(replace_all(text, "\"best\":2", "\"best\":5")),
              HasSubstr("sweeps[0].verdict.best should be the index of an ok row"));
}

TEST(RunJson, ADamagedFileIsReportedOrRefused) {
  const std::vector<std::string> texts{
      to_json(typical_run()),
      read_file(LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/run-format-1-explained.json")};
  const std::vector<std::string> values{"null",  "-1",     "0",  "5",  "99999999999",
                                        "1e999", "\"ok\"", "[]", "{}", "true"};
  std::mt19937 random(6);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string& text = texts[trial % 4 == 0 ? 0 : 1];
    std::string damaged = text;
    const std::size_t at = damaged.find_first_of(":[", random() % (text.size() - 200)) + 1;
    damaged.replace(at, damaged.find_first_of(",}", at) - at, values[random() % values.size()]);
    const auto report = [&] {
      const StoredRun run = parse_run(damaged, {});
      EXPECT_NE(to_text_report(run, 10) + to_markdown(run, 10) + to_csv(run) + to_html(run), "");
    };
    if (input_error_of(report) != "no error") ++refused;
  }
  EXPECT_GT(refused, 100);
}

TEST(TuningReport, SaysSoWhenFasterKernelsLeaveTheProgramSlower) {
  Tuning tuning = load_tuning(LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/tuning-format-1");
  EXPECT_THAT(tuning_answer(tuning), Contains(HasSubstr("as a whole is not measurably faster.")));
  tuning.wall_s.after = 1.14 * tuning.wall_s.before;
  tuning.wall_s.speedup_low = 0.86;
  tuning.wall_s.speedup_high = 0.89;
  EXPECT_THAT(tuning_answer(tuning),
              AllOf(Contains(HasSubstr("14% slower (95% interval")),
                    Contains(HasSubstr("as a whole is slower. That includes the host's work"))));
}

}  // namespace
}  // namespace launchtune::test
