#pragma once

#include "tune/audit/sanitizer_log.h"
#include "tune/audit/suspects.h"

namespace launchtune {

/// Runs launches under compute-sanitizer's memcheck and racecheck, each tool in a worker of its
/// own.
class SanitizerTests {
 public:
  /// `budget_s` is the time that the whole sweep has, or 0.
  SanitizerTests(WorkerHandle& worker, KernelRunner& runner, AuditMode mode, double budget_s);

  /// How long one launch may keep the tools busy under this budget, short of `--audit full`.
  static double longest_turn_s(double budget_s);

  /// `trusted` is what the suspects' findings are compared with. With `first_is_winner`, the first
  /// suspect gets its turn whatever the others have cost.
  void run(const Launch& trusted, std::vector<Suspect>& suspects, bool first_is_winner);

 private:
  struct Report {
    std::vector<SanitizerFinding> findings;
    std::string unfinished;  ///< Why it did not run to the end.
    bool timed_out = false;
    std::size_t finished = 0;  ///< How many of its launches ran to their end.
  };
  using Reports = std::map<AuditTest, Report>;

  [[nodiscard]] std::string why_not_needed(const Suspect& suspect, AuditTest test) const;
  [[nodiscard]] Launch fitted(Launch launch, AuditTest test) const;
  Report run_tool(AuditTest test, const std::vector<Launch>& launches);
  Reports run_tools(const std::vector<Suspect*>& suspects);
  [[nodiscard]] Reports share_of(const Suspect& suspect, const std::vector<Suspect*>& due,
                                 const Reports& together) const;
  void judge(Suspect& suspect, AuditTest test, const Report& report, const Launch& trusted);

  WorkerHandle& worker_;
  KernelRunner& runner_;
  const SweepPlan& plan_;
  AuditMode mode_;
  double patience_;  ///< The share of its usual time and blocks that the budget leaves it.
  Reports of_baseline_;
  double spent_s_ = 0;
};

}  // namespace launchtune
