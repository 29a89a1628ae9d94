// A kernel's finalists, on their way from its sweep to the proof.
#pragma once

#include "base/inference.h"
#include "project/program/program_runner.h"

namespace launchtune {

struct Finalist {
  KernelChange change;
  std::size_t row = 0;
  double speedup_alone = 1;
  std::string why_dropped;   ///< Empty while it stands.
  bool is_unproven = false;  ///< It was dropped only because it could not be tried in the program.

  /// How much longer each of its launches took than that launch did in the first run.
  std::vector<double> excess_ms;
  Estimate saving_ms;  ///< Over a whole run, by the final.

  [[nodiscard]] bool stands() const { return why_dropped.empty(); }
  void leave_unproven(std::string why) {
    why_dropped = std::move(why);
    is_unproven = true;
  }
};

struct Contest {
  KernelSwap swap;  ///< With no changes.
  std::vector<Finalist> finalists;
  std::vector<double> first_run_ms;  ///< Of each launch.
  std::vector<double> own_excess_ms;
  std::uint64_t turns = 0;
  bool has_uncovered_launches = false;

  [[nodiscard]] double total_ms() const;
  /// The standing finalist that saves most, or one that saves about as much with fewer edits.
  [[nodiscard]] std::optional<std::size_t> leader() const;
};

/// A finalist, by its contest's place and its own.
struct Entry {
  std::size_t contest = 0;
  std::size_t finalist = 0;

  bool operator==(const Entry&) const = default;
};

/// The entries must be in order.
Lineup lineup_of(const std::vector<Contest>& contests, const std::vector<Entry>& entries,
                 bool races);

/// A run with all of these has failed. Finds by halving those that make it fail, and drops them. If
/// no part fails again, it drops them all.
void drop_culprits(std::vector<Contest>& contests, const std::vector<Entry>& entries, bool races,
                   const std::string& failure, const RunProgram& run);

}  // namespace launchtune
