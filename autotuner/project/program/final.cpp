#include "project/program/final.h"

#include <fmt/core.h>

#include <algorithm>

namespace launchtune {
namespace {

constexpr double kLeastGain = 0.01;
constexpr double kFalseWinChance = 0.025;
constexpr std::size_t kMostFinalists = 5;
constexpr std::size_t kMostFinalRuns = 12;
constexpr std::size_t kFewestSamples = 3;
/// A short program runs until each contestant has so many samples, or for this long.
constexpr std::size_t kAmpleSamples = 30;
constexpr double kFinalPatienceS = 4;
/// A few launches can agree by chance, so they are taken to vary by at least this share.
constexpr double kLeastLaunchNoise = 0.002;

std::vector<Entry> standing_entries(const std::vector<Contest>& contests) {
  std::vector<Entry> entries;
  for (std::size_t contest = 0; contest < contests.size(); ++contest) {
    for (std::size_t i = 0; i < contests[contest].finalists.size(); ++i) {
      if (contests[contest].finalists[i].stands()) entries.push_back({contest, i});
    }
  }
  return entries;
}

/// A launch's time in the first run stands for how much work it has, so that a contestant is not
/// judged by which launches fell to it. That needs the same launches in both runs.
void take_samples(const KernelRecord& record, Contest& contest) {
  std::vector<Finalist*> racing{nullptr};
  for (Finalist& finalist : contest.finalists) {
    if (finalist.stands()) racing.push_back(&finalist);
  }
  const bool is_repeated = record.launches.size() == contest.first_run_ms.size();
  const double mean_ms = contest.total_ms() / static_cast<double>(contest.first_run_ms.size());
  for (std::size_t i = 0; i < record.launches.size(); ++i) {
    const auto [ms, contestant] = record.launches[i];
    if (contestant == KernelRecord::kNobody || ms == 0) continue;
    (contestant == 0 ? contest.own_excess_ms : racing.at(contestant)->excess_ms)
        .push_back(ms - (is_repeated ? contest.first_run_ms[i] : mean_ms));
  }
  contest.turns += record.turns;

  for (std::size_t i = 1; i < racing.size(); ++i) {
    if (record.has_other_code) {
      racing[i]->leave_unproven("the program has other code under the same name");
    } else if (record.calls == 0) {
      racing[i]->leave_unproven(
          "it is launched in a way that cannot be changed, such as by a graph's kernel node");
    } else if (record.missed.contains(static_cast<int>(i))) {
      racing[i]->leave_unproven(record.why_missed.empty()
                                    ? "the driver did not honour the swap"
                                    : "it could not be swapped in: " + record.why_missed);
    }
  }
}

std::size_t fewest_samples(const std::vector<Contest>& contests) {
  std::size_t fewest = kAmpleSamples;
  for (const auto [contest, finalist] : standing_entries(contests)) {
    fewest = std::min({fewest, contests[contest].own_excess_ms.size(),
                       contests[contest].finalists[finalist].excess_ms.size()});
  }
  return fewest;
}

/// The more finalists a kernel has, the likelier one wins by luck, so they share that chance.
void judge_finalist(const Contest& contest, Finalist& finalist) {
  if (std::min(finalist.excess_ms.size(), contest.own_excess_ms.size()) < 2)
    return finalist.leave_unproven("the program's records show too few launches of it");
  const double total_ms = contest.total_ms();
  const auto launches = static_cast<double>(contest.first_run_ms.size());
  const double noise_ms = kLeastLaunchNoise * total_ms / launches;
  Estimate& saving = finalist.saving_ms = welch_difference(
      estimate_mean(finalist.excess_ms, noise_ms), estimate_mean(contest.own_excess_ms, noise_ms));
  saving.mean *= launches;
  saving.variance *= launches * launches;
  const double chance = one_sided_p(saving) * static_cast<double>(contest.finalists.size());
  if (saving.mean > kLeastGain * total_ms && chance < kFalseWinChance) return;
  finalist.why_dropped =
      fmt::format("in the program it changed the time by {:+.1f}% (+/- {:.1f}%)",
                  -100 * saving.mean / total_ms, 100 * margin_of_error(saving) / total_ms);
}

}  // namespace

std::size_t room_for_finalists(std::size_t launches) {
  return std::min(kMostFinalists, launches * kMostFinalRuns / kFewestSamples - 1);
}

void hold_final(std::vector<Contest>& contests, const RunProgram& run) {
  double spent_s = 0;
  for (std::size_t round = 0; round < kMostFinalRuns;) {
    if (fewest_samples(contests) >= (spent_s < kFinalPatienceS ? kAmpleSamples : kFewestSamples))
      break;
    const std::vector<Entry> entries = standing_entries(contests);
    Lineup lineup = lineup_of(contests, entries, true);
    lineup.round = round;
    ProgramRun done = run(lineup);
    if (!done.failure.empty()) {
      drop_culprits(contests, entries, true, done.failure, run);
      continue;
    }
    for (Contest& contest : contests) take_samples(done.kernels[contest.swap.symbol], contest);
    spent_s += done.wall_s;
    ++round;
  }
  for (const auto [contest, finalist] : standing_entries(contests))
    judge_finalist(contests[contest], contests[contest].finalists[finalist]);
}

}  // namespace launchtune
