#include "results/report/audit_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "results/analysis/clearance.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "results/analysis/rejections.h"

namespace launchtune {
namespace {

std::string describe_test(AuditTest test) {
  constexpr std::array kWords{"poisoned shared memory", "fresh data", "planted extremes",
                              "buffer bounds",          "memcheck",   "racecheck"};
  return kWords.at(static_cast<std::size_t>(test));
}

std::string as_sentence(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(text[0]));
  return text + ".";
}

std::string describe_audit_steps(const std::vector<AuditStep>& steps) {
  std::vector<std::string> passed;
  std::vector<std::pair<std::string, std::vector<std::string>>> skipped_by_reason;
  for (const AuditStep& step : steps) {
    if (step.outcome == AuditOutcome::passed) passed.push_back(describe_test(step.test));
    if (step.outcome != AuditOutcome::skipped) continue;
    if (skipped_by_reason.empty() || skipped_by_reason.back().first != step.detail)
      skipped_by_reason.push_back({step.detail, {}});
    skipped_by_reason.back().second.push_back(describe_test(step.test));
  }
  std::string text =
      passed.empty() ? "."
                     : fmt::format(", and the winner passed the audit: {}.", join(passed, ", "));
  for (const auto& [reason, tests] : skipped_by_reason)
    text += fmt::format(" Skipped {}: {}.", join(tests, " and "), reason);
  return text;
}

std::string describe_weakness(const Sweep& sweep) {
  const Strength& strength = *sweep.audit->strength;
  const bool keeps_block = sweep.rows[sweep.baseline].status == Status::ok;
  return fmt::format(
      "Output check: weak, so {}: {}. {}",
      keeps_block ? "no change of block or parameters is recommended" : "the winner may be wrong",
      strength.weakness, as_sentence(strength.remedy));
}

}  // namespace

std::string check_sentence(const Sweep& sweep) {
  const Audit& audit = *sweep.audit;
  if (audit.mode == AuditMode::off)
    return "Output check: one input only. The winner was not audited, because of --audit off.";
  if (has_weak_check(sweep)) return printable(describe_weakness(sweep));
  const AuditedRow* audited = audit_of(sweep, winning_row(sweep));
  if (audited == nullptr)
    return "Output check: one input only. The run was stopped before the winner was audited.";
  const std::uint64_t values = audit.strength ? audit.strength->values : 0;
  const std::string compared = values > 0 ? "It compares " + counted(values, "value")
                                          : "The registration's own check judges the output";
  if (are_twins(sweep, audited->row, sweep.baseline))
    return fmt::format("Output check: strong. {}. The baseline needs no audit against itself.",
                       compared);
  return printable(
      fmt::format("Output check: strong. {}{}", compared, describe_audit_steps(audited->steps)));
}

bool had_full_check(const Sweep& sweep) {
  const AuditedRow* audited = audit_of(sweep, winning_row(sweep));
  return audited != nullptr && !has_weak_check(sweep) &&
         std::ranges::count(audited->steps, AuditOutcome::skipped, &AuditStep::outcome) == 0;
}

std::vector<std::string> rejection_sentences(const Sweep& sweep) {
  std::vector<std::string> sentences;
  for (const auto& [rejection, count] : group_rejections(sweep)) {
    sentences.push_back(printable(fmt::format(
        "{} {} rejected for {}. {}", counted(count, "configuration"), count == 1 ? "was" : "were",
        describe_cause(rejection), as_sentence(remedy_for(rejection)))));
  }
  return sentences;
}

}  // namespace launchtune
