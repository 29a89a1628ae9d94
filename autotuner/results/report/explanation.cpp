#include "results/report/explanation.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/gpu_limits.h"
#include "base/text.h"
#include "results/analysis/evidence.h"
#include "results/analysis/knee.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

std::string with_roles(const Sweep& sweep, std::size_t row, bool name_highest) {
  std::vector<std::string> roles;
  if (are_twins(sweep, row, sweep.verdict->best)) roles.emplace_back("best");
  if (are_twins(sweep, row, sweep.baseline)) roles.emplace_back("baseline");
  if (name_highest && roles.empty() && are_twins(sweep, row, frontier(sweep).back())) {
    roles.push_back("best at " + describe_occupancy(sweep.rows[row].residency->occupancy));
  }
  return describe_row(sweep.rows[row]) + (roles.empty() ? "" : " (" + join(roles, ", ") + ")");
}

std::string settings_of(const Sweep& sweep, StepIndex index) {
  const Ladder& ladder = sweep.ladders[index.ladder];
  const std::int64_t bytes = sweep.step_at(index).dynamic_shared_bytes;
  const bool opts_in =
      sweep.rows[ladder.row].resources->static_shared_bytes > kDefaultSharedPerBlock - bytes;
  return fmt::format(
      "Set cudaFuncAttributePreferredSharedMemoryCarveout to {}{}, and launch with {} bytes of "
      "dynamic shared memory.",
      *ladder.carveout_percent,
      opts_in ? fmt::format(" and cudaFuncAttributeMaxDynamicSharedMemorySize to {}", bytes) : "",
      bytes);
}

std::string what_runs_out(const Row& row, const Step& top) {
  if (top.blocks_per_sm < row.residency->blocks_per_sm) return "the grid runs out";
  if (top.occupancy >= 1) return "the SM is full";
  const auto limits = [&](const char* name) {
    return std::ranges::count(row.residency->limiter, name) > 0;
  };
  if (limits("registers")) return "registers run out";
  if (limits("shared_memory")) return "shared memory runs out";
  if (limits("barriers")) return "barriers run out";
  return limits("blocks") ? "the SM's block slots run out" : "the SM's warps run out";
}

std::string time_at(const Step& step) {
  return fmt::format("{} at {}", describe_time(step.time->median),
                     describe_occupancy(step.occupancy));
}

std::string shape_in_words(const Sweep& sweep, const Ladder& ladder) {
  const LadderVerdict& verdict = *ladder.verdict;
  const Step& top = ladder.steps.back();
  if (verdict.shape == LadderShape::slower) {
    return fmt::format("more warps make it slower: {}, {}", time_at(ladder.steps[verdict.fastest]),
                       time_at(top));
  }
  if (verdict.shape == LadderShape::rising) {
    const Step& below = *std::min_element(
        ladder.steps.begin(), ladder.steps.end() - 1, [](const Step& a, const Step& b) {
          return a.counts() && (!b.counts() || a.time->median < b.time->median);
        });
    return fmt::format("still rising when {}: {}, {}", what_runs_out(sweep.rows[ladder.row], top),
                       time_at(below), time_at(top));
  }
  const Step& enough = ladder.steps[verdict.step];
  const bool lower_unseen =
      enough.blocks_per_sm > 1 && &*std::ranges::find_if(ladder.steps, &Step::counts) == &enough;
  return fmt::format("saturates at {}{}: {} there, {}", describe_occupancy(enough.occupancy),
                     lower_unseen ? " or lower" : "", describe_time(enough.time->median),
                     time_at(top));
}

std::string ladder_line(const Sweep& sweep, const Ladder& ladder) {
  std::vector<std::string> caveats;
  if (ladder.verdict && ladder.verdict->borderline) caveats.emplace_back("borderline");
  if (const auto dropped =
          std::ranges::count(ladder.steps, StepState::did_not_take, &Step::state)) {
    caveats.push_back(counted(dropped, "step") + " left out, as the limit did not hold");
  }
  if (!ladder.note.empty()) caveats.push_back(printable(ladder.note));
  const std::string subject = describe_ladder(sweep, ladder);
  if (!ladder.verdict)
    return fmt::format("{}: no {}: {}.", subject, ladder.steps.empty() ? "ladder" : "verdict",
                       caveats.empty() ? "too few steps" : join(caveats, "; "));
  return fmt::format("{}: {}{}.", subject, shape_in_words(sweep, ladder),
                     caveats.empty() ? "" : " (" + join(caveats, "; ") + ")");
}

std::string mention(const Sweep& sweep, StepIndex index) {
  const Ladder& ladder = sweep.ladders[index.ladder];
  const Step& step = sweep.step_at(index);
  const std::optional<Timing>& baseline = sweep.rows[sweep.baseline].time;
  const bool is_baseline = are_twins(sweep, ladder.row, sweep.baseline);
  return fmt::format(
      "If you must keep {}, hold it to {} an SM: {}, {:.1f}x faster than unlimited{}. {}",
      describe_row(sweep.rows[ladder.row]), counted(step.blocks_per_sm, "block"),
      describe_time(step.time->median), ladder.unlimited->median / step.time->median,
      baseline && !is_baseline ? fmt::format(" and {:.1f}x faster than the baseline",
                                             baseline->median / step.time->median)
                               : "",
      settings_of(sweep, index));
}

Passage ladder_passage(const Sweep& sweep) {
  Passage passage{"With binary and block fixed, and only the resident blocks limited"};
  std::string unconfirmed;
  for (const Ladder& ladder : sweep.ladders) {
    passage.lines.push_back(ladder_line(sweep, ladder));
    const auto step = std::ranges::find(ladder.steps, StepState::unconfirmed, &Step::state);
    if (step != ladder.steps.end())
      unconfirmed = fmt::format(" (steps unconfirmed: {})", printable(step->reason));
  }
  passage.title += unconfirmed;
  for (const StepIndex index : steps_worth_mentioning(sweep))
    passage.lines.push_back(mention(sweep, index));
  return passage;
}

Passage diagnosis_passage(const Sweep& sweep, std::size_t most_findings) {
  Passage passage{"Why"};
  for (const Diagnosis& diagnosis : sweep.diagnoses) {
    if (diagnosis.counters.empty())
      passage.title = fmt::format("Why (no counters: {})", printable(diagnosis.why_no_counters));
    std::vector<std::string> sentences;
    for (const Finding& finding : diagnosis.findings) {
      if (finding.cause != "unknown" && sentences.size() < most_findings)
        sentences.push_back(printable(finding.text));
    }
    for (const auto& [name, value] : requested_counters(diagnosis)) {
      sentences.push_back(fmt::format("{} = {}.", printable(name), value));
    }
    if (!sentences.empty())
      passage.lines.push_back(describe_subject(sweep, diagnosis) + ": " + join(sentences, " "));
  }
  if (passage.lines.empty() && !sweep.diagnoses.empty())
    passage.lines.emplace_back("The grid and the compiler's figures show no cause.");
  return passage;
}

}  // namespace

std::vector<Passage> explain(const Sweep& sweep, std::size_t most_findings) {
  if (!sweep.verdict) return {};
  std::vector<Passage> passages{ladder_passage(sweep), diagnosis_passage(sweep, most_findings)};
  std::erase_if(passages, [](const Passage& passage) { return passage.lines.empty(); });
  return passages;
}

std::string describe_ladder(const Sweep& sweep, const Ladder& ladder) {
  return with_roles(sweep, ladder.row, false);
}

std::string describe_subject(const Sweep& sweep, const Diagnosis& diagnosis) {
  if (!diagnosis.step) return with_roles(sweep, diagnosis.row, true);
  return fmt::format("{}, held to {} an SM", describe_row(sweep.rows[diagnosis.row]),
                     counted(sweep.step_at(*diagnosis.step).blocks_per_sm, "block"));
}

std::string recommend_step(const Sweep& sweep) {
  const Challenge& challenge = *sweep.challenge;
  return fmt::format(
      "Use {}, held to {} an SM: {}, {:.2f}x faster than the best without a limit. {}",
      describe_choice(sweep.rows[sweep.ladders[challenge.step.ladder].row]),
      counted(sweep.step_at(challenge.step).blocks_per_sm, "block"),
      describe_time(challenge.step_time.median),
      challenge.row_time.median / challenge.step_time.median, settings_of(sweep, challenge.step));
}

}  // namespace launchtune
