#include "project/program/contest.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "project/program/swap_rule.h"

namespace launchtune {
namespace {

/// An edit by hand is not worth less than this share of the kernel's time.
constexpr double kWorthAnEdit = 0.005;

class CulpritSearch {
 public:
  CulpritSearch(std::vector<Contest>& contests, bool races, const RunProgram& run)
      : contests_(contests), races_(races), run_(run) {}

  /// Some of these make the program fail, beside those that are known to pass.
  void divide(std::span<const Entry> suspects) {
    const std::size_t half = suspects.size() / 2;
    for (const std::span<const Entry> part : {suspects.first(half), suspects.subspan(half)}) {
      std::vector<Entry> trial = passing_;
      trial.insert(trial.end(), part.begin(), part.end());
      const std::string failure = failure_with(trial);
      if (failure.empty()) {
        passing_ = std::move(trial);
      } else if (part.size() == 1) {
        drop(part[0], failure);
      } else {
        divide(part);
      }
    }
  }

  void drop(const Entry& entry, const std::string& failure) {
    contests_[entry.contest].finalists[entry.finalist].why_dropped =
        "the program failed with it: " + failure;
    has_dropped_ = true;
  }

  [[nodiscard]] bool has_dropped() const { return has_dropped_; }

 private:
  /// In a race a suspect might get no turn. So each kernel has one of its finalists at every
  /// launch, and the program runs until each suspect has been that one.
  std::string failure_with(const std::vector<Entry>& entries) {
    std::vector<Entry> waiting;
    std::ranges::copy_if(entries, std::back_inserter(waiting), [&](const Entry& entry) {
      return !races_ || std::ranges::count(passing_, entry) == 0;
    });
    while (!waiting.empty()) {
      std::vector<Entry> now;
      std::erase_if(waiting, [&](const Entry& entry) {
        if (!now.empty() && now.back().contest == entry.contest) return false;
        now.push_back(entry);
        return true;
      });
      std::string failure = run_(lineup_of(contests_, now, false)).failure;
      if (!failure.empty()) return failure;
    }
    return "";
  }

  std::vector<Contest>& contests_;
  bool races_;
  const RunProgram& run_;
  std::vector<Entry> passing_;
  bool has_dropped_ = false;
};

}  // namespace

double Contest::total_ms() const {
  return std::accumulate(first_run_ms.begin(), first_run_ms.end(), 0.0);
}

std::optional<std::size_t> Contest::leader() const {
  const auto worth = [&](const Finalist& each) {
    const int edits = (each.change.maxnreg ? 1 : 0) + (reshapes(swap.rule, each.change) ? 1 : 0) +
                      (each.change.carveout_percent ? 1 : 0);
    return each.saving_ms.mean - edits * kWorthAnEdit * total_ms();
  };
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < finalists.size(); ++i) {
    if (finalists[i].stands() && (!best || worth(finalists[i]) > worth(finalists[*best]))) best = i;
  }
  return best;
}

Lineup lineup_of(const std::vector<Contest>& contests, const std::vector<Entry>& entries,
                 bool races) {
  Lineup lineup{.races = races};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Contest& contest = contests[entries[i].contest];
    if (i == 0 || entries[i - 1].contest != entries[i].contest)
      lineup.entrants.push_back({contest.swap, contest.turns});
    lineup.entrants.back().swap.changes.push_back(contest.finalists[entries[i].finalist].change);
  }
  return lineup;
}

void drop_culprits(std::vector<Contest>& contests, const std::vector<Entry>& entries, bool races,
                   const std::string& failure, const RunProgram& run) {
  CulpritSearch search(contests, races, run);
  if (entries.size() > 1) search.divide(entries);
  if (search.has_dropped()) return;
  for (const Entry& entry : entries) search.drop(entry, failure);
}

}  // namespace launchtune
