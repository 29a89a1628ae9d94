#include "results/report/explanation.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/gpu_limits.h"
#include "base/text.h"
#include "base/word_list.h"
#include "results/analysis/difference.h"
#include "results/analysis/evidence.h"
#include "results/analysis/knee.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "results/analysis/timeline.h"
#include "results/report/occupancy_words.h"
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

std::vector<std::string> metric_sentences(const Diagnosis& diagnosis) {
  std::vector<std::string> sentences;
  for (const auto& [name, value] : requested_counters(diagnosis))
    sentences.push_back(fmt::format("{} = {}.", printable(name), value));
  return sentences;
}

Passage diagnosis_passage(const Sweep& sweep, std::size_t most_findings) {
  Passage passage{"What holds each back"};
  for (const Diagnosis& diagnosis : sweep.diagnoses) {
    if (diagnosis.counters.empty())
      passage.title = fmt::format("What holds each back (no counters: {})",
                                  printable(diagnosis.why_no_counters));
    std::vector<std::string> sentences;
    for (const Finding& finding : diagnosis.findings) {
      if (finding.cause != "unknown" && sentences.size() < most_findings)
        sentences.push_back(printable(finding.text));
    }
    std::ranges::move(metric_sentences(diagnosis), std::back_inserter(sentences));
    if (!sentences.empty())
      passage.lines.push_back(describe_subject(sweep, diagnosis.row, diagnosis.step) + ": " +
                              join(sentences, " "));
  }
  if (passage.lines.empty() && !sweep.diagnoses.empty())
    passage.lines.emplace_back("The grid and the compiler's figures show no cause.");
  return passage;
}

Passage timeline_passage(const Sweep& sweep) {
  Passage passage{"One launch over time"};
  for (const Timeline& timeline : sweep.timelines) {
    const Tail tail = tail_of(timeline.activity);
    const std::string subject = describe_subject(sweep, timeline.row, timeline.step);
    passage.lines.push_back(
        tail.lost_share < 0.005
            ? subject + ": no time is lost to a tail."
            : fmt::format("{}: occupancy falls from {} to the end at {}, with {:.0f}% of the SMs "
                          "idle on average. That tail loses {:.0f}% of the time.",
                          subject, describe_time(tail.begin_us),
                          describe_time(timeline.activity.end_us.back()), 100 * tail.idle_sms,
                          100 * tail.lost_share));
  }
  if (!sweep.why_no_timeline.empty())
    passage.lines.push_back("Not traced: " + printable(sweep.why_no_timeline) + ".");
  return passage;
}

/// Only where the winner's tail is worth the reader's work.
std::string costly_tail(const Sweep& sweep) {
  constexpr double kWorthTelling = 0.15;
  const Timeline* timeline = timeline_of_winner(sweep);
  const double lost = timeline != nullptr ? tail_of(timeline->activity).lost_share : 0;
  if (lost < kWorthTelling) return "";
  return fmt::format("{:.0f}% of its time is lost to the tail, while the last blocks finish.",
                     100 * lost);
}

std::string why_it_wins(const Sweep& sweep, int sms) {
  constexpr std::size_t kMostReasons = 3;
  std::vector<std::string> reasons = reasons_for_win(sweep, sms);
  reasons.resize(std::min(reasons.size(), kMostReasons));
  if (!reasons.empty()) return "Why it wins: " + join(reasons, "; ") + ".";
  const Diagnosis* winner = diagnosis_of_winner(sweep);
  return winner != nullptr && !winner->counters.empty()
             ? "No counter that was read moved enough to say why it wins."
             : "";
}

std::string busiest_unit(const Sweep& sweep, const Diagnosis& winner) {
  const std::vector<BusyUnit> units = evidence_from(winner.counters).units();
  if (!units[0].percent) return "";
  std::string text = fmt::format("Its busiest unit is {}, at {:.0f}% of its peak", units[0].name,
                                 *units[0].percent);
  // Relieving the busiest unit gains little if another is as near its peak.
  if (units[1].percent >= std::max(0.9 * *units[0].percent, 50.0))
    text += fmt::format(" (next is {}, at {:.0f}%)", units[1].name, *units[1].percent);
  const Diagnosis* baseline = diagnosis_of_baseline(sweep);
  if (baseline != nullptr && baseline != &winner) {
    const BusyUnit before = evidence_from(baseline->counters).units()[0];
    if (before.percent) {
      text += before.name == units[0].name
                  ? fmt::format(", against the baseline's {:.0f}%", *before.percent)
                  : fmt::format("; the baseline's is {}, at {:.0f}%", before.name, *before.percent);
    }
  }
  std::vector<std::string> missing;
  for (const BusyUnit& unit : units) {
    if (!unit.percent) missing.push_back(unit.name);
  }
  return text + (missing.empty() ? "." : ". Not measured: " + join(missing, ", ") + ".");
}

}  // namespace

std::vector<std::string> reason_sentences(const Run& run, const Sweep& sweep) {
  std::vector<std::string> sentences;
  const Diagnosis* winner = diagnosis_of_winner(sweep);
  if (beats_baseline(sweep)) {
    sentences.push_back(why_it_wins(sweep, run.environment.sms.value_or(0)));
  } else if (winner != nullptr && !winner->findings.empty() &&
             !is_one_of(winner->findings[0].cause, "none unknown compute cache_bandwidth")) {
    sentences.push_back(printable(winner->findings[0].text));
  }
  if (winner != nullptr) sentences.push_back(busiest_unit(sweep, *winner));
  sentences.push_back(costly_tail(sweep));
  std::erase(sentences, "");
  return sentences;
}

std::vector<std::string> requested_lines(const Sweep& sweep) {
  std::vector<std::string> lines;
  for (const Diagnosis& diagnosis : sweep.diagnoses) {
    if (!diagnosis.requested.empty())
      lines.push_back(describe_subject(sweep, diagnosis.row, diagnosis.step) + ": " +
                      join(metric_sentences(diagnosis), " "));
  }
  return lines;
}

std::vector<Passage> explain(const Sweep& sweep, std::size_t most_findings) {
  if (!sweep.verdict) return {};
  std::vector<Passage> passages{ladder_passage(sweep), diagnosis_passage(sweep, most_findings),
                                timeline_passage(sweep)};
  std::erase_if(passages, [](const Passage& passage) { return passage.lines.empty(); });
  return passages;
}

std::string describe_ladder(const Sweep& sweep, const Ladder& ladder) {
  return with_roles(sweep, ladder.row, false);
}

std::string describe_subject(const Sweep& sweep, std::size_t row, std::optional<StepIndex> step) {
  if (!step) return with_roles(sweep, row, true);
  return fmt::format("{}, held to {} an SM", describe_row(sweep.rows[row]),
                     counted(sweep.step_at(*step).blocks_per_sm, "block"));
}

std::string recommend_step(const Sweep& sweep) {
  const Challenge& challenge = *sweep.challenge;
  const std::optional<double> gain = gain_over_baseline(sweep);
  std::vector<std::string> rivals;
  if (gain) {
    rivals.push_back(fmt::format("{:.2f}x faster than the baseline ({})", *gain,
                                 describe_row(sweep.rows[sweep.baseline])));
  }
  if (!gain || sweep.verdict->best != sweep.baseline) {
    rivals.push_back(fmt::format("{:.2f}x faster than the best without a limit", challenge.gain()));
  }
  return fmt::format("Use {}, held to {} an SM: {}, {}. {}",
                     describe_choice(sweep.rows[winning_row(sweep)]),
                     counted(sweep.step_at(challenge.step).blocks_per_sm, "block"),
                     describe_time(challenge.step_time.median), join(rivals, ", and "),
                     settings_of(sweep, challenge.step));
}

}  // namespace launchtune
