// compute-sanitizer's logs, and what the audit makes of them.

#include <algorithm>
#include <random>

#include "support/auditing.h"
#include "tune/audit/sanitizer_log.h"

namespace launchtune::test {
namespace {

const std::string kRaceLog = R"(========= COMPUTE-SANITIZER
========= Error: Race reported between Write access at a::k(float *, const float *, int)+0xf0
=========     and Read access at a::k(float *, const float *, int)+0x1a0 [16 hazards]
=========
========= RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)
)";

const std::string kOverrunLog = R"(========= COMPUTE-SANITIZER
========= Invalid __shared__ write of size 4 bytes
=========     at b::k(float *, const float *, int)+0x2d0
=========     by thread (480,0,0) in block (8,0,0)
=========
========= ERROR SUMMARY: 1 error
)";

TEST(SanitizerLog, GivesEachFinding) {
  EXPECT_THAT(
      parse_sanitizer_log("========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n"),
      IsEmpty());
  EXPECT_THAT(parse_sanitizer_log("Invalid input, says the kernel's printf\n"), IsEmpty());
  const std::vector<SanitizerFinding> findings = parse_sanitizer_log(kRaceLog + kOverrunLog);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].text,
            "a race in shared memory between a write at +0xf0 and a read at +0x1a0");
  EXPECT_EQ(findings[1].text,
            "invalid __shared__ write of size 4 bytes by thread (480,0,0) in block (8,0,0)");
}

TEST(SanitizerLog, ALogThatIsCutOrDamagedGivesNoMoreFindings) {
  const std::string whole = kRaceLog + kOverrunLog;
  std::mt19937 random(15);
  for (std::size_t size = 1; size <= whole.size(); ++size) {
    std::string log = whole.substr(0, size);
    log[random() % size] = static_cast<char>(random());
    EXPECT_LE(parse_sanitizer_log(log).size(), 2) << log;
  }
}

TEST(SanitizerLog, SitesTellFindingsApartOnlyInTheSameCode) {
  const std::vector<SanitizerFinding> own{{"Error", "here"}};
  EXPECT_EQ(first_new_finding(own, own, true), nullptr);
  EXPECT_EQ(first_new_finding(own, {{"Error", "there"}}, true), own.data());
  EXPECT_EQ(first_new_finding(own, {{"Error", "there"}}, false), nullptr);
  EXPECT_EQ(first_new_finding(own, {{"Warning", "here"}}, false), own.data());
}

class Sanitizing : public Auditing {
 protected:
  /// Under `tool`, a launch does this. It returns what the log then holds, or "".
  void script_tool(const std::string& tool,
                   const std::function<std::string(std::int64_t block)>& act) {
    sanitizer = [=, this](const std::vector<std::string>& options) {
      Script& own = options.at(1) == "memcheck" ? memcheck_ : racecheck_;
      own.on_probe = [=](const Launch& launch, const Probe&, ProbeUse) {
        const std::string log = options.at(1) == tool ? act(launch.block[0]) : "";
        if (!log.empty()) write_file(*std::next(std::ranges::find(options, "--log-file")), log);
        return Outcome();
      };
      return std::make_unique<ScriptedDevice>(own);
    };
  }

  Sweep tune_with_shared_memory() { return tune({"shared_bytes: 1024"}); }

 private:
  Script memcheck_;
  Script racecheck_;
};

TEST_F(Sanitizing, AFindingRejectsItsBlockAlone) {
  script_tool("racecheck", [](std::int64_t block) { return block == 64 ? kRaceLog : ""; });
  Sweep sweep = tune_with_shared_memory();
  EXPECT_EQ(row_with(sweep, 64).rejection.value().cause, Cause::race);
  EXPECT_EQ(winner_of(sweep), 128);
  EXPECT_THAT(report, HasSubstr("buffer bounds, memcheck, racecheck."));

  script_tool("memcheck", [](std::int64_t block) { return block < 256 ? kOverrunLog : ""; });
  sweep = tune_with_shared_memory();
  EXPECT_THAT(row_with(sweep, 128).reason, HasSubstr("memcheck finds invalid __shared__ write"));
  EXPECT_EQ(winner_of(sweep), 256);
}

TEST_F(Sanitizing, AFindingThatTheBaselineSharesIsAWarning) {
  script_tool("racecheck", [](std::int64_t) { return kRaceLog; });
  const Sweep sweep = tune_with_shared_memory();
  EXPECT_EQ(winner_of(sweep), 64);
  EXPECT_THAT(
      sweep.warnings,
      Contains(HasSubstr("In the baseline too, compute-sanitizer's racecheck finds a race")));
}

TEST_F(Sanitizing, AToolThatIsMissingOrTooSlowIsNamedAsSkipped) {
  EXPECT_EQ(winner_of(tune_with_shared_memory()), 64);
  EXPECT_THAT(
      report,
      HasSubstr(
          "Skipped memcheck and racecheck: compute-sanitizer is neither beside nvcc nor in PATH"));

  script_tool("racecheck",
              [](std::int64_t) -> std::string { throw DeviceLost("still running", true); });
  EXPECT_EQ(winner_of(tune_with_shared_memory()), 64);
  EXPECT_THAT(
      report,
      HasSubstr("Skipped racecheck: it did not finish in 10 s; --audit full waits longer."));
}

TEST_F(Sanitizing, AfterOneRowIsTooSlowTheSlowerOnesAreNotWaitedFor) {
  std::vector<std::int64_t> seen;
  script_tool("racecheck", [&](std::int64_t block) -> std::string {
    seen.push_back(block);
    if (block > 32) throw DeviceLost("still running", true);
    return "";
  });
  const Sweep sweep =
      tune({"shared_bytes: 1024", "sweep: {block: [32, 64, 128, 256], maxrregcount: none}"});
  EXPECT_THAT(seen, ElementsAre(32, 64));
  std::vector<std::string> details;
  for (const AuditedRow& audited : sweep.audit->rows)
    details.push_back(audited.steps.back().detail);
  EXPECT_THAT(details, ElementsAre(HasSubstr("no findings"), HasSubstr("did not finish in 10 s")));
}

TEST_F(Sanitizing, TheWorkerOfAStoppedToolIsNotTakenForAnotherProcess) {
  int looks_until_gone = 0;
  script.telemetry = [&] { return Telemetry{1980, 2619, looks_until_gone-- > 0 ? 1 : 0}; };
  script_tool("racecheck", [&](std::int64_t) -> std::string {
    looks_until_gone = 3;
    throw DeviceLost("still running", true);
  });
  EXPECT_EQ(tune_with_shared_memory().conditions.value().other_processes, 0);
  EXPECT_THAT(report, HasSubstr("Skipped racecheck"));
}

TEST_F(Sanitizing, AShortBudgetGoesToEachWinnerAloneAndShortensTheWait) {
  const std::vector<std::string> keys{
      "shared_bytes: 1024", "sweep: {block: [32, 64, 128, 256], maxrregcount: none, budget: 16s}"};
  std::vector<std::int64_t> seen;
  script_tool("racecheck", [&](std::int64_t block) {
    seen.push_back(block);
    return block == 32 ? kRaceLog : "";
  });
  EXPECT_EQ(winner_of(tune(keys)), 64);
  EXPECT_THAT(seen, AllOf(Contains(64), Not(Contains(128))));

  script_tool("racecheck",
              [](std::int64_t) -> std::string { throw DeviceLost("still running", true); });
  tune(keys);
  EXPECT_THAT(report, ::testing::ContainsRegex("Skipped racecheck: it did not finish in [12]"));
}

TEST_F(Sanitizing, WithoutSharedMemoryOnlyAFullAuditStartsIt) {
  script_tool("memcheck", [](std::int64_t block) { return block == 64 ? kOverrunLog : ""; });
  EXPECT_EQ(winner_of(tune()), 64);
  audit = AuditMode::full;
  EXPECT_EQ(winner_of(tune()), 128);
}

}  // namespace
}  // namespace launchtune::test
