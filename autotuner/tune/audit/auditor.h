#pragma once

#include "tune/audit/data_tests.h"
#include "tune/audit/fences.h"
#include "tune/audit/sanitizer.h"

namespace launchtune {

/// Decides which rows of a judged sweep are audited, and rejects those that fail.
/// docs/output-check.md describes it.
class Auditor {
 public:
  /// `budget_s` is the time that the whole sweep has, or 0. So many `runners_up`, the fastest other
  /// shapes, are audited with the winner in any case.
  Auditor(WorkerHandle& worker, KernelRunner& runner, double budget_s, std::size_t runners_up = 0);

  /// Audits the recommended row, and as many others as is cheap. Returns whether the sweep must be
  /// judged again, because rows were rejected or the check proved weak. Call it until it returns
  /// false.
  bool review();
  /// The same for the rows whose ladder steps are recommended or mentioned.
  bool review_ladders();

 private:
  bool with_sweep(bool (Auditor::*work)());
  bool review_rows();
  bool review_steps();
  bool prepare();
  void add_audited(AuditedRow audited);
  [[nodiscard]] std::vector<Launch> witnesses() const;
  /// The fastest row of each shape that has been neither audited nor tried, the fastest first.
  [[nodiscard]] std::vector<std::size_t> other_shapes() const;
  [[nodiscard]] std::vector<Suspect> suspects_for(const std::vector<std::size_t>& rows) const;
  bool audit(const std::vector<std::size_t>& rows, bool first_is_winner);
  void run_tests(std::vector<Suspect>& suspects, bool first_is_winner);
  void run_quick_tests(std::vector<Suspect>& suspects);
  bool screen(const std::vector<std::size_t>& rows);
  void retest_rounding();
  bool reject_failed(const std::vector<Suspect>& suspects);
  bool reject_racy_shapes();

  KernelRunner& runner_;
  const SweepPlan& plan_;
  Sweep sweep_;       ///< As it stood when a review began, with the audit kept up to date.
  bool is_thorough_;  ///< Whether every shape is audited, and not only the winner's.
  std::size_t runners_up_;
  bool has_authority_ = false;  ///< Whether the prober's launch is known to be right.
  std::optional<Prober> prober_;
  std::optional<FenceTest> fences_;
  SanitizerTests sanitizer_;
  Domain domain_;
  Effort effort_;
  std::vector<std::size_t> tried_;  ///< Rows that had their turn as others.
  bool has_screened_ = false;
  bool has_rejected_ = false;
};

}  // namespace launchtune
