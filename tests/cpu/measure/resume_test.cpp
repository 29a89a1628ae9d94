#include <fmt/core.h>

#include <csignal>
#include <random>

#include "base/text.h"
#include "measure/journal.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

const std::vector<std::string> kStart{"run", "k.yaml", "--out", "out", "-q"};
const std::vector<std::string> kResume{"run", "k.yaml", "--out", "out", "-q", "--resume"};

class Resuming : public ScriptedCli {
 protected:
  Resuming() {
    const std::string blocks = "sweep: {block: {from: 8, to: 1024, step: 8}, maxrregcount: none}";
    project.write("k.yaml", scale_config({blocks}) + another_kernel("second"));
  }

  void kill_at(std::size_t launch, const std::vector<std::string>& arguments = kStart,
               std::vector<std::string> settings = {}) {
    settings.push_back(fmt::format("SCRIPT_KILL_AT={}", launch));
    errors_of(-SIGKILL, arguments, settings);
  }

  std::size_t calls(int what) { return std::ranges::count(launches(), what, &Logged::call); }

  /// All that does not depend on the order of the samples.
  static std::string results_of(const StoredRun& run) {
    std::string text = fmt::format("{} {}\n", run.complete, run.warnings.size());
    for (const Sweep& sweep : run.sweeps) {
      text += fmt::format("{} {} {} {} {}\n", sweep.verdict->best, sweep.verdict->knee_occupancy,
                          sweep.ladders.size(), sweep.diagnoses.at(0).counters.size(),
                          join(sweep.warnings, " "));
      for (const Row& row : sweep.rows) {
        text += fmt::format("{} {} {} {} {}\n", name_of(row.status), row.reason,
                            row.time ? row.time->median : 0, row.achieved_occupancy.value_or(0),
                            row.residency->blocks_per_sm);
      }
    }
    return text;
  }
};

TEST_F(Resuming, EachOfFiftyRandomKillsResumesToTheSameRun) {
  project.environment.emplace_back("SCRIPT_WRONG=72");
  errors_of(0, kStart);
  const std::string expected = results_of(stored("out"));
  const std::size_t total = launches().size();
  const std::size_t checks = calls(Logged::check);
  std::mt19937 random(50);
  for (int trial = 0; trial < 50; ++trial) {
    fs::remove_all(project.path("out"));
    // The ladders' share of the time, and so the total, moves a little with the order.
    const std::size_t at = 1 + random() % (total - 30);
    SCOPED_TRACE(fmt::format("killed at launch {} of {}", at, total));
    kill_at(at);
    const std::size_t checked = calls(Logged::check);
    const bool torn = trial % 5 == 0;
    if (const fs::path log = project.path("out/run.journal/sweep-0.log"); torn && fs::exists(log))
      fs::resize_file(log, random() % fs::file_size(log));
    if (trial % 7 == 0) call(kResume, {fmt::format("SCRIPT_KILL_AT={}", 1 + random() % 100)});
    errors_of(0, kResume);
    ASSERT_EQ(results_of(stored("out")), expected);
    ASSERT_FALSE(fs::exists(project.path("out/run.journal")));
    // A batch of 40 ms has at most 70 of these rows, and the finalists and the steps are checked
    // again.
    EXPECT_TRUE(torn || checked + calls(Logged::check) <= checks + 70);
  }
}

TEST_F(Resuming, TheFinalistsAreTimedAfreshAndTheOthersAreNot) {
  errors_of(0, kStart);
  const std::vector<Logged> whole = launches();
  std::size_t in_final = 0;
  for (int checks_of_best = 0; checks_of_best < 2; ++in_final)
    checks_of_best +=
        whole.at(in_final).call == Logged::check && whole[in_final].block == 8 ? 1 : 0;
  fs::remove_all(project.path("out"));
  kill_at(in_final + 12);

  errors_of(0, kResume, {"SCRIPT_SLOWDOWN=1.01"});
  const Sweep sweep = stored("out").sweeps[0];
  EXPECT_THAT(row_with(sweep, 8).time->samples, Each(108 * 1.01));
  EXPECT_THAT(row_with(sweep, 1000).time->samples, Each(1100));
  EXPECT_EQ(std::ranges::count(launches(), 1000, &Logged::block), 1);  // for its counter
}

TEST_F(Resuming, TimesFromAnotherCardOrAnotherSpeedAreNeverRankedTogether) {
  for (const auto& [setting, why] : {std::pair("CUDA_VISIBLE_DEVICES=1", "the card"),
                                     {"SCRIPT_SLOWDOWN=2", "the GPU's speed"}}) {
    fs::remove_all(project.path("out"));
    kill_at(200);
    errors_of(0, kResume, {setting});
    const Sweep sweep = stored("out").sweeps[0];
    for (const Row& row : sweep.rows)
      ASSERT_EQ(row.time->median, 2 * (100 + row.configuration.block[0]));
    EXPECT_THAT(sweep.warnings, ElementsAre(HasSubstr(why)));
  }
}

TEST_F(Resuming, AFinishedSweepKeepsItsOwnCard) {
  project.write("k.yaml", scale_config() +
                              another_kernel("second", {"sweep: {block: 96, maxrregcount: none}"}));
  errors_of(0, kStart);
  const std::vector<Logged> whole = launches();
  fs::remove_all(project.path("out"));
  kill_at(std::ranges::find(whole, 96, &Logged::block) - whole.begin() + 1);
  errors_of(0, kResume, {"CUDA_VISIBLE_DEVICES=1"});
  const StoredRun run = stored("out");
  EXPECT_NE(run.sweeps[0].gpu_uuid, run.sweeps[1].gpu_uuid);
  EXPECT_EQ(row_with(run.sweeps[0], 256).time->median, 356);
  EXPECT_EQ(row_with(run.sweeps[1], 256).time->median, 712);
}

TEST_F(Resuming, StaleRowsAreRefusedAndKept) {
  project.write("in.bin", std::string(400'000, 'a'));
  project.write("k.yaml", replace_all(read_file(project.path("k.yaml")), "access: read}",
                                      "access: read, fill: {file: in.bin}}"));
  kill_at(200);
  const std::string log = read_file(project.path("out/run.journal/sweep-0.log"));
  for (const auto& [file, from, to, why] : std::vector<std::array<std::string, 4>>{
           {"k.cu", "2 *", "3 *", "the source of scale n=100000 differs"},
           {"k.yaml", "block: 256", "block: 128", "the config of scale differs"},
           {"k.yaml", "second", "third", "the kernel second is missing"},
           {"in.bin", "aaaa", "aaab", "the data files"}}) {
    const std::string text = read_file(project.path(file));
    project.write(file, replace_all(text, from, to));
    EXPECT_THAT(errors_of(2, kResume), HasSubstr(why));
    project.write(file, text);
  }
  EXPECT_THAT(errors_of(2, kResume, {"SCRIPT_MODEL=Another"}),
              HasSubstr("the GPU model is Another, not Scripted GPU"));
  EXPECT_EQ(read_file(project.path("out/run.journal/sweep-0.log")), log);
  errors_of(0, kResume);

  EXPECT_THAT(errors_of(0, kResume), HasSubstr("is finished, so nothing was timed"));
  EXPECT_THAT(launches(), IsEmpty());
  project.write("k.cu", kScaleSource + "// edited");
  EXPECT_THAT(errors_of(2, kResume), HasSubstr("the finished run here is not this one"));
}

TEST_F(Resuming, AFullDiskStopsTheRunWhereItCanGoOn) {
  errors_of(0, {"run", "k.yaml", "--out", "whole"});  // it also fills the cache
  for (const int kibibytes :
       {3, 8, 60}) {  // the log, the log again, and the timed sweep do not fit
    fs::remove_all(project.path("out"));
    const Finished full =
        run_to_end({{*find_in_path("prlimit"), fmt::format("--fsize={}", kibibytes << 10),
                     project.program, "run", "k.yaml", "--out", "out", "-q"},
                    project.path(),
                    project.environment});
    EXPECT_EQ(full.status, 3);
    EXPECT_THAT(full.output, AllOf(HasSubstr("cannot write"), HasSubstr("--resume --out out")));
    errors_of(0, kResume);
    EXPECT_EQ(results_of(stored("out")), results_of(stored("whole")));
  }
}

TEST_F(Resuming, ASignalledRunIsReplacedByItsOwnContinuation) {
  project.environment.insert(project.environment.end(),
                             {"SCRIPT_STALL=8", "SCRIPT_STALL_WHILE=stall"});
  project.write("stall", "");
  for (const auto& arguments : {kStart, kResume}) {
    fs::remove(project.path("stalled"));
    const Result result = project.launchtune(arguments, [&](Process& process) {
      EXPECT_TRUE(eventually([&] { return fs::exists(project.path("stalled")); }));
      kill(process.id(), SIGTERM);
    });
    EXPECT_THAT(result.err, HasSubstr("--resume --out out"));
  }
  EXPECT_THAT(errors_of(2, kStart), HasSubstr("Add --resume"));
  fs::remove(project.path("stall"));
  errors_of(0, kResume);
  EXPECT_TRUE(stored("out").complete);
  EXPECT_EQ(std::distance(fs::directory_iterator(project.path("out")), {}), 4);
}

TEST_F(Resuming, StartingOverSetsAKilledRunsJournalAside) {
  kill_at(200);
  const std::string note = errors_of(0, kStart);
  const std::size_t from = note.find("out/incomplete-");
  const std::string aside = note.substr(from, note.find(';') - from);
  EXPECT_THAT(errors_of(0, {"run", "k.yaml", "--resume", "--out", aside}), HasSubstr("resuming"));

  EXPECT_THAT(errors_of(2, {"run", "k.yaml", "--resume"}), HasSubstr("no unfinished run"));
  kill_at(200, {"run", "k.yaml"});
  EXPECT_THAT(errors_of(0, {"run", "k.yaml", "--resume"}),
              HasSubstr("resuming the run in launchtune-runs/"));
}

TEST_F(Resuming, ARowIsNotBlamedForAWorkerThatWasKilled) {
  project.write("k.yaml", scale_config({"sweep: {block: [64, 96, 256], maxrregcount: none}"}));
  project.environment.insert(project.environment.end(), {"SCRIPT_SEGFAULT=64", "SCRIPT_ASSERT=96"});
  kill_at(40);
  const ResumeState past = SweepJournal(project.path("out/run.journal/sweep-0")).recall();
  ASSERT_EQ(past.failures.size(), 1);
  EXPECT_THAT(past.failures.begin()->second.reason, HasSubstr("assert"));
}

TEST(Journal, Format1IsReadUpToAnyDamage) {
  const fs::path fixture = LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/nightly/journal-format-1";
  EXPECT_EQ(to_json(load_identity(fixture / "identity.json")),
            read_file(fixture / "identity.json"));
  EXPECT_EQ(SweepJournal(fixture / "sweep-0").recall_timed()->rows.size(), 3);
  const ResumeState whole = SweepJournal(fixture / "sweep-0").recall();
  EXPECT_EQ(whole.timed.size(), 2);
  EXPECT_EQ(whole.failures.size(), 1);
  EXPECT_THAT(whole.counts, Not(IsEmpty()));

  const TempDir folder;
  const std::string text = read_file(fixture / "sweep-0.log");
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string damaged = text;
    damaged[at] ^= 1;
    write_file(folder.path() / "s.log", damaged);
    for (const auto& [row, timed] : SweepJournal(folder.path() / "s").recall().timed) {
      ASSERT_EQ(timed.first.code_hash, whole.timed.at(row).first.code_hash);
      ASSERT_EQ(timed.samples.at(0).us, whole.timed.at(row).samples[0].us);
    }
  }
}

}  // namespace
}  // namespace launchtune::test
