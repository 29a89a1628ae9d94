#include "tune/audit/auditor.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "results/analysis/clearance.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "tune/audit/strength.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostWitnesses = 6;
/// So few shapes are all audited, since they share the baseline's launches and the sanitizer's
/// start.
constexpr std::size_t kFewShapes = 8;
constexpr std::size_t kMostAuditedShapes = 48;
constexpr std::size_t kMostScreenedShapes = 256;
/// GPU time for screening the rows that are not audited. An output of few values hides most, so it
/// gets more.
constexpr double kScreenShare = 0.03;
constexpr double kLeastScreenUs = 20'000;
constexpr double kFewValuedScreenUs = 250'000;
/// What the single extremes of one input may cost for one row.
constexpr double kSinglePlacesUs = 500'000;

template <class T>
std::vector<T> first_of(std::vector<T> items, std::size_t most) {
  items.resize(std::min(items.size(), most));
  return items;
}

/// The longest time of a row that passed its check.
double longest_time(const Sweep& sweep) {
  return sweep.rows[rows_by_time(sweep).back()].time->median;
}

Effort effort_for(const Sweep& sweep) {
  if (sweep.audit->mode == AuditMode::full) return {8, 128};
  Effort usual;
  const auto affordable = static_cast<std::size_t>(
      kSinglePlacesUs / (2 * sweep.rows[sweep.verdict->best].time->median));
  usual.single_places = std::clamp<std::size_t>(affordable, 8, usual.single_places);
  return usual;
}

}  // namespace

Auditor::Auditor(WorkerHandle& worker, KernelRunner& runner, double budget_s,
                 std::size_t runners_up)
    : runner_(runner),
      plan_(runner.plan()),
      is_thorough_(plan_.space().shares_build || runner.measured().audit->mode == AuditMode::full),
      runners_up_(runners_up),
      sanitizer_(worker, runner, runner.measured().audit->mode, budget_s) {}

void Auditor::add_audited(AuditedRow audited) {
  runner_.measured().audit->rows.push_back(std::move(audited));
  sweep_.audit = runner_.measured().audit;
}

std::vector<std::size_t> Auditor::other_shapes() const {
  std::set<Configuration> seen;
  const auto is_new = [&](std::size_t row) {
    return seen.insert(sweep_.rows[row].configuration.shape()).second;
  };
  is_new(sweep_.baseline);
  for (const AuditedRow& audited : sweep_.audit->rows) is_new(audited.row);
  for (const std::size_t row : tried_) is_new(row);
  std::vector<std::size_t> rows;
  for (const std::size_t row : rows_by_time(sweep_)) {
    if (!are_twins(sweep_, row, sweep_.baseline) && is_new(row)) rows.push_back(row);
  }
  return rows;
}

/// A kernel that is wrong for some blocks is mostly right for those that differ from the baseline's
/// by a power of two.
std::vector<Launch> Auditor::witnesses() const {
  const std::int64_t own = volume(plan_.rows()[plan_.baseline()].configuration.block);
  std::vector<std::size_t> rows = other_shapes();
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) {
    const std::int64_t threads = volume(plan_.rows()[row].configuration.block);
    const std::int64_t ratio = std::lcm(own, threads) / std::gcd(own, threads);
    return std::pair(!std::has_single_bit(static_cast<std::uint64_t>(ratio)), ratio);
  });
  std::vector<Launch> launches;
  for (const std::size_t row : first_of(rows, kMostWitnesses))
    launches.push_back(plan_.launch_of(row));
  return launches;
}

/// Returns whether the check is weak.
bool Auditor::prepare() {
  const std::optional<Launch> authority = runner_.authority();
  has_authority_ = authority.has_value();
  prober_.emplace(runner_, authority.value_or(plan_.launch_of(sweep_.verdict->best)),
                  longest_time(sweep_));
  effort_ = effort_for(sweep_);
  fences_.emplace(*prober_, runner_.measured());
  const bool compares = has_authority_ && !plan_.has_own_check();
  domain_ = explore_domain(*prober_, runner_.buffer_set(),
                           compares ? runner_.inputs() : std::vector<ProbedInput>(), witnesses());
  runner_.measured().audit->strength = assess_strength(*prober_, plan_, domain_);
  sweep_.audit = runner_.measured().audit;
  const bool reads_leftovers = compares && plan_.uses_shared_memory(sweep_.baseline) &&
                               prober_->notices({}, {.shared_poison = kSharedPoisons[1]});
  if (reads_leftovers) {
    runner_.measured().warn(
        "The baseline's output depends on what shared memory holds when it starts, so it has a "
        "race or reads an entry that it never writes. Right configurations may have been rejected "
        "for differing from it.");
  }
  if (compares) retest_rounding();
  return has_weak_check(sweep_);
}

std::vector<Suspect> Auditor::suspects_for(const std::vector<std::size_t>& rows) const {
  std::vector<Suspect> suspects;
  suspects.reserve(rows.size());
  for (const std::size_t row : rows) suspects.push_back({row, plan_.launch_of(row)});
  return suspects;
}

void Auditor::run_tests(std::vector<Suspect>& suspects, bool first_is_winner) {
  if (has_authority_ && !plan_.has_own_check()) {
    test_leftover_state(*prober_, plan_, suspects);
    test_fresh_data(*prober_, runner_.buffer_set(), domain_, effort_, suspects);
    test_planted_values(*prober_, runner_.buffer_set(), domain_, effort_, suspects);
  } else {
    const char* reason = has_authority_
                             ? "the registration's own check knows only its own data"
                             : "the baseline is wrong, so there is no reference for other data";
    for (Suspect& suspect : suspects) {
      for (const AuditTest test :
           {AuditTest::leftover_state, AuditTest::fresh_data, AuditTest::planted_values})
        suspect.note(test, AuditOutcome::skipped, reason);
    }
  }
  for (Suspect* suspect : still_standing(suspects)) fences_->run(*suspect);
  sanitizer_.run(prober_->trusted(), suspects, first_is_winner);
}

bool Auditor::audit(const std::vector<std::size_t>& rows, bool first_is_winner) {
  std::vector<Suspect> suspects = suspects_for(rows);
  run_tests(suspects, first_is_winner);
  for (const Suspect& suspect : suspects) {
    tried_.push_back(suspect.row);
    if (suspect.defect || !suspect.is_unfinished) add_audited({suspect.row, suspect.steps});
    // No comparison of outputs would find its like among the other rows.
    if (suspect.defect && suspect.steps.back().test >= AuditTest::buffer_bounds)
      is_thorough_ = true;
  }
  return reject_failed(suspects);
}

void Auditor::run_quick_tests(std::vector<Suspect>& suspects) {
  const Effort quick{1, effort_.single_places, false};
  test_fresh_data(*prober_, runner_.buffer_set(), domain_, quick, suspects);
  test_planted_values(*prober_, runner_.buffer_set(), domain_, quick, suspects);
}

/// Keeps wrong rows out of the ranking, and so out of the knee, as far as its time goes.
bool Auditor::screen(const std::vector<std::size_t>& rows) {
  const double least_us = few_valued_outputs(domain_).empty() ? kLeastScreenUs : kFewValuedScreenUs;
  const double limit_us =
      runner_.probed_us() + std::max(least_us, kScreenShare * runner_.spent_us());
  bool rejected = false;
  for (auto next = rows.begin();
       next != rows.end() && (has_rejected_ || runner_.probed_us() < limit_us);) {
    const auto end = next + std::min<std::ptrdiff_t>(rows.end() - next, kFewShapes);
    std::vector<Suspect> suspects = suspects_for({next, end});
    run_quick_tests(suspects);
    if (reject_failed(suspects)) rejected = true;
    next = end;
  }
  return rejected;
}

/// A row that leaves out a few of many terms looks like one that rounds differently, and must not
/// be excused so.
void Auditor::retest_rounding() {
  const std::vector<Row>& rows = sweep_.rows;
  const auto seems_rounding = [](const Row& row) {
    return row.rejection && row.rejection->cause == Cause::rounding;
  };
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < rows.size() && chosen.size() < kMostAuditedShapes; ++i) {
    const auto is_alike = [&](std::size_t other) { return have_same_shape(rows[other], rows[i]); };
    if (seems_rounding(rows[i]) && std::ranges::none_of(chosen, is_alike)) chosen.push_back(i);
  }
  std::vector<Suspect> suspects = suspects_for(chosen);
  run_quick_tests(suspects);
  for (const Suspect& suspect : suspects) {
    for (std::size_t i = 0; suspect.defect && i < rows.size(); ++i) {
      if (seems_rounding(rows[i]) && have_same_shape(rows[i], rows[suspect.row]))
        runner_.reject(i, suspect.defect->reason, suspect.defect->rejection);
    }
  }
}

bool Auditor::reject_failed(const std::vector<Suspect>& suspects) {
  bool rejected = false;
  for (const Suspect& suspect : suspects) {
    if (!suspect.defect) continue;
    runner_.reject_shape(suspect.row, suspect.defect->reason, suspect.defect->rejection);
    rejected = has_rejected_ = true;
  }
  return rejected;
}

/// A race that showed under one cap is there under the others, where it only happened not to show.
bool Auditor::reject_racy_shapes() {
  bool rejected = false;
  std::set<Configuration> seen;
  for (std::size_t i = 0; i < sweep_.rows.size(); ++i) {
    const Row& row = sweep_.rows[i];
    const bool is_racy = row.rejection && (row.rejection->cause == Cause::race ||
                                           row.rejection->cause == Cause::unwritten_shared_memory);
    if (!is_racy || seen.contains(row.configuration.shape())) continue;
    seen.insert(row.configuration.shape());
    rejected |= runner_.reject_shape(i, row.reason, row.rejection);
  }
  return rejected;
}

bool Auditor::with_sweep(bool (Auditor::*work)()) {
  sweep_ = runner_.sweep();
  const bool has_changed = (this->*work)();
  sweep_ = {};  // it has a copy of every row
  return has_changed;
}

bool Auditor::review() {
  return runner_.measured().audit->mode != AuditMode::off && with_sweep(&Auditor::review_rows);
}

bool Auditor::review_ladders() { return prober_ && with_sweep(&Auditor::review_steps); }

bool Auditor::review_rows() {
  if (!sweep_.verdict) return false;
  if (reject_racy_shapes()) return true;
  if (!prober_ && prepare()) return true;

  const std::size_t best = sweep_.verdict->best;
  if (are_twins(sweep_, best, sweep_.baseline) && audit_of(sweep_, best) == nullptr)
    add_audited({best});
  const bool winner_is_due = audit_of(sweep_, best) == nullptr;
  std::vector<std::size_t> others = other_shapes();
  std::erase_if(others, [&](std::size_t row) {
    return have_same_shape(sweep_.rows[row], sweep_.rows[best]);
  });
  const bool audits_others =
      !has_weak_check(sweep_) && (is_thorough_ || others.size() + tried_.size() <= kFewShapes);
  const std::size_t room = kMostAuditedShapes - std::min(tried_.size(), kMostAuditedShapes);
  const std::size_t wanted =
      has_weak_check(sweep_) ? 0 : runners_up_ - std::min(tried_.size(), runners_up_);
  std::vector<std::size_t> due = first_of(others, audits_others ? room : wanted);
  if (winner_is_due) due.insert(due.begin(), best);
  if (!due.empty() && audit(due, winner_is_due)) return true;
  if (has_screened_) return false;
  has_screened_ = true;
  return screen(first_of(other_shapes(), kMostScreenedShapes));
}

bool Auditor::review_steps() {
  std::vector<StepIndex> steps = steps_worth_mentioning(sweep_);
  if (sweep_.challenge) steps.push_back(sweep_.challenge->step);
  return std::ranges::any_of(steps, [&](const StepIndex& step) {
    const std::size_t row = sweep_.ladders[step.ladder].row;
    if (audit_of(sweep_, row) != nullptr) return false;
    if (!are_twins(sweep_, row, sweep_.baseline)) return audit({row}, true);
    add_audited({row});
    return false;
  });
}

}  // namespace launchtune
