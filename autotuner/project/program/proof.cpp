#include "project/program/proof.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace launchtune {
namespace {

constexpr std::size_t kFewestPairs = 3;
constexpr std::size_t kMostPairs = 10;
/// A short program gets more than the fewest pairs, for this long.
constexpr double kProofPatienceS = 8;
/// A few runs can agree by chance, so they are taken to vary by at least this share.
constexpr double kLeastRunNoise = 0.0005;

/// What the proof keeps of a run.
struct RunTotals {
  double wall_s = 0;
  double kernel_ms = 0;
  std::map<std::string, double> kernels_ms;
};

RunTotals totals_of(const ProgramRun& run) {
  RunTotals totals{run.wall_s, run.kernel_ms()};
  for (const auto& [symbol, record] : run.kernels) totals.kernels_ms[symbol] = record.ms();
  return totals;
}

using Figure = std::function<double(const RunTotals&)>;

std::pair<double, std::optional<double>> mean_and_margin(const std::vector<RunTotals>& runs,
                                                         const Figure& figure) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), figure);
  if (values.size() < 2) return {values.at(0), std::nullopt};
  const Estimate estimate = estimate_mean(values, kLeastRunNoise * values[0]);
  return {estimate.mean, estimate.variance > 0 ? margin_of_error(estimate) : 0};
}

/// With no tuned runs, nothing was changed.
BeforeAfter compare_runs(const std::vector<RunTotals>& before, const std::vector<RunTotals>& after,
                         const Figure& figure) {
  BeforeAfter result;
  std::tie(result.before, result.before_margin) = mean_and_margin(before, figure);
  std::tie(result.after, result.after_margin) =
      mean_and_margin(after.empty() ? before : after, figure);
  std::vector<double> logs;
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (figure(before[i]) > 0 && figure(after[i]) > 0)
      logs.push_back(std::log(figure(before[i]) / figure(after[i])));
  }
  if (logs.size() < 2) return result;
  const double factor = std::exp(margin_of_error(estimate_mean(logs, kLeastRunNoise)));
  result.speedup_low = result.before / result.after / factor;
  result.speedup_high = result.before / result.after * factor;
  return result;
}

Proof proof_from(const std::vector<RunTotals>& before, const std::vector<RunTotals>& after) {
  Proof proof{before.size(), compare_runs(before, after, &RunTotals::kernel_ms),
              compare_runs(before, after, &RunTotals::wall_s)};
  for (const auto& kernel : before[0].kernels_ms) {
    proof.kernels_ms[kernel.first] = compare_runs(before, after, [&](const RunTotals& run) {
      const auto own = run.kernels_ms.find(kernel.first);
      return own != run.kernels_ms.end() ? own->second : 0;
    });
  }
  return proof;
}

class ProofRunner {
 public:
  ProofRunner(std::vector<Contest>& contests, const RunProgram& run)
      : contests_(contests), run_(run) {
    for (std::size_t i = 0; i < contests.size(); ++i) {
      if (const std::optional<std::size_t> leader = contests[i].leader())
        leaders_.push_back({i, *leader});
    }
  }

  [[nodiscard]] bool has_leaders() const { return !leaders_.empty(); }

  /// Nothing if a leader was dropped.
  std::optional<Proof> attempt() {
    std::vector<RunTotals> before;
    std::vector<RunTotals> after;
    for (double spent_s = 0;
         after.size() < kFewestPairs || (after.size() < kMostPairs && spent_s < kProofPatienceS);) {
      // Each way goes first in every other pair, which cancels a steady drift.
      if (after.size() % 2 == 1) before.push_back(totals_of(run_({})));
      ProgramRun tuned = run_(lineup_of(contests_, leaders_, false));
      if (!has_passed(tuned)) return std::nullopt;
      after.push_back(totals_of(tuned));
      if (before.size() < after.size()) before.push_back(totals_of(run_({})));
      spent_s += before.back().wall_s + after.back().wall_s;
    }
    Proof proof = proof_from(before, after);
    return drop_losers(proof) ? std::nullopt : std::optional(std::move(proof));
  }

 private:
  Finalist& finalist(const Entry& entry) {
    return contests_[entry.contest].finalists[entry.finalist];
  }

  bool has_passed(ProgramRun& tuned) {
    if (!tuned.failure.empty()) {
      drop_culprits(contests_, leaders_, false, tuned.failure, run_);
      return false;
    }
    for (const Entry& entry : leaders_) {
      Contest& contest = contests_[entry.contest];
      const KernelRecord& record = tuned.kernels[contest.swap.symbol];
      contest.has_uncovered_launches = record.uncovered_calls > 0;
      if (!record.missed.empty() ||
          std::ranges::count(record.launches, 0, &KernelRecord::Launch::contestant) == 0)
        finalist(entry).leave_unproven("the driver did not honour the swap in every run");
    }
    return std::ranges::all_of(leaders_,
                               [&](const Entry& each) { return finalist(each).stands(); });
  }

  /// Returns whether there were any.
  bool drop_losers(Proof& proof) {
    bool has_dropped = false;
    for (const Entry& entry : leaders_) {
      const BeforeAfter& own = proof.kernels_ms[contests_[entry.contest].swap.symbol];
      if (own.after < own.before) continue;
      drop_contest(entry, "its gain in the final did not hold over whole runs");
      has_dropped = true;
    }
    if (has_dropped || proof.kernel_time_ms.after < proof.kernel_time_ms.before) return has_dropped;
    // Each kernel gains, so another pays for it, or the gain is lost in the others' noise.
    drop_contest(
        *std::ranges::min_element(leaders_, {},
                                  [&](const Entry& each) { return finalist(each).saving_ms.mean; }),
        "the program's kernels together were no faster with it");
    return true;
  }

  /// The others gained even less in the final.
  void drop_contest(const Entry& entry, const char* why) {
    for (Finalist& each : contests_[entry.contest].finalists) {
      if (each.stands()) each.why_dropped = why;
    }
  }

  std::vector<Contest>& contests_;
  const RunProgram& run_;
  std::vector<Entry> leaders_;
};

}  // namespace

Proof prove_in_program(std::vector<Contest>& contests, const ProgramRun& first,
                       const RunProgram& run) {
  for (;;) {
    ProofRunner runner(contests, run);
    if (!runner.has_leaders()) return proof_from({totals_of(first)}, {});
    if (std::optional<Proof> proof = runner.attempt()) return std::move(*proof);
  }
}

}  // namespace launchtune
