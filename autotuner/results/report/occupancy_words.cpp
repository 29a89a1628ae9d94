#include "results/report/occupancy_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "results/analysis/knee.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "results/analysis/residency.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

enum class Limit { grid, full, registers, shared_memory, barriers, blocks, warps };

Limit limit_of(const Sweep& sweep, const Ladder& ladder) {
  const Residency& fit = *sweep.rows[ladder.row].residency;
  const Step& top = ladder.steps.back();
  if (top.blocks_per_sm < fit.blocks_per_sm) return Limit::grid;
  if (top.occupancy >= 1) return Limit::full;
  const auto limits = [&](const char* name) { return std::ranges::count(fit.limiter, name) > 0; };
  if (limits("registers")) return Limit::registers;
  if (limits("shared_memory")) return Limit::shared_memory;
  if (limits("barriers")) return Limit::barriers;
  return limits("blocks") ? Limit::blocks : Limit::warps;
}

std::string_view what_runs_out(const Sweep& sweep, const Ladder& ladder) {
  constexpr std::array kWords{"the grid runs out",     "the SM is full",
                              "registers run out",     "shared memory runs out",
                              "barriers run out",      "the SM's block slots run out",
                              "the SM's warps run out"};
  return kWords.at(static_cast<std::size_t>(limit_of(sweep, ladder)));
}

std::string time_at(const Step& step) {
  return fmt::format("{} at {}", describe_time(step.time->median),
                     describe_occupancy(step.occupancy));
}

/// "25%", or "25% or lower".
std::string enough_level(const Ladder& ladder) {
  const Step& enough = ladder.steps[ladder.verdict->step];
  const bool lower_unseen =
      enough.blocks_per_sm > 1 && &*std::ranges::find_if(ladder.steps, &Step::counts) == &enough;
  return describe_occupancy(enough.occupancy) + (lower_unseen ? " or lower" : "");
}

/// The two times that show the shape.
std::string ladder_figures(const Sweep& sweep, const Ladder& ladder) {
  const LadderVerdict& verdict = *ladder.verdict;
  const Step& top = ladder.steps.back();
  const Step& enough = ladder.steps[verdict.step];
  if (verdict.shape == LadderShape::slower)
    return time_at(ladder.steps[verdict.fastest]) + ", " + time_at(top);
  if (verdict.shape == LadderShape::rising)
    return time_at(best_below_top(ladder)) + ", " + time_at(top);
  if (&enough == &top) {
    return fmt::format("it levels off, from {} to {}", time_at(best_below_top(ladder)),
                       time_at(top));
  }
  const bool is_dip =
      top.time->median > ladder.steps[verdict.fastest].time->median * (1 + sweep.knee_tolerance);
  return fmt::format("{} there, {}{}", describe_time(enough.time->median), time_at(top),
                     is_dip ? ", where the warps do not divide among the four schedulers" : "");
}

/// A limit is what may be resident. Blocks that are slow to start, or end unevenly, keep less.
std::string achieved_note(const Step& step) {
  if (!step.achieved_occupancy || *step.achieved_occupancy > 0.75 * step.occupancy) return "";
  return fmt::format(" At {}, the achieved occupancy is only {}.",
                     describe_occupancy(step.occupancy),
                     describe_occupancy(*step.achieved_occupancy));
}

std::string price_of_more(const Sweep& sweep, const Ladder& ladder, int sms) {
  const Row& row = sweep.rows[ladder.row];
  const Row* more = fastest_with_more(sweep, row, ladder.steps.back().occupancy, sms);
  if (more == nullptr) return " No row with fewer registers and more warps was timed.";
  const std::int64_t spills = more->spill_stores().value_or(0);
  return fmt::format(" The best row that buys more, with {} registers at {}, {}takes {}.",
                     more->resources->registers, describe_occupancy(resident_occupancy(*more, sms)),
                     spills > 0 ? fmt::format("spills {} bytes a thread and ", spills) : "",
                     describe_time(more->time->median));
}

std::string ladder_sentence(const Sweep& sweep, const Ladder& ladder, int sms) {
  const LadderVerdict& verdict = *ladder.verdict;
  std::string text = "More occupancy makes it slower";
  if (verdict.shape == LadderShape::saturates)
    text = "Occupancy is enough at " + enough_level(ladder);
  if (verdict.shape == LadderShape::rising)
    text = fmt::format("More occupancy would help, but {}", what_runs_out(sweep, ladder));
  text += ": " + ladder_figures(sweep, ladder);
  if (!are_twins(sweep, ladder.row, winning_row(sweep)))
    text += ", in blocks of " + describe_block(sweep.rows[ladder.row].configuration.block);
  text += verdict.borderline ? " (borderline)." : ".";
  text += achieved_note(ladder.steps.back());
  if (verdict.shape == LadderShape::rising && limit_of(sweep, ladder) == Limit::registers)
    text += price_of_more(sweep, ladder, sms);
  return text;
}

/// How the best row at the highest occupancy fares, if that lies above the knee.
std::string above_knee(const Sweep& sweep, int sms) {
  const Verdict& verdict = *sweep.verdict;
  if (verdict.above_knee == AboveKnee::nothing_higher) return "";
  const Row& top = sweep.rows[frontier(sweep).back()];
  std::string text = " The best at " + describe_occupancy(top.residency->occupancy);
  if (const double resident = resident_occupancy(top, sms); resident < top.residency->occupancy)
    text += fmt::format(", which its grid holds to {},", describe_occupancy(resident));
  text += " is ";
  text += verdict.above_knee == AboveKnee::hurts
              ? describe_loss(top.time->median / sweep.rows[verdict.fastest].time->median)
              : fmt::format("within {:g}% of the fastest", 100 * sweep.knee_tolerance);
  if (top.time->high > 1.25 * top.time->low) {
    text += fmt::format(" (its time varies, from {} to {})", describe_time(top.time->low),
                        describe_time(top.time->high));
  }
  if (verdict.above_knee == AboveKnee::hurts && top.resources->spill_store_bytes > 0)
    text += fmt::format(", and spills {} bytes a thread", top.resources->spill_store_bytes);
  return text + (verdict.borderline ? " (borderline: the intervals allow either answer)." : ".");
}

const char* knee_as_verdict(const Verdict& verdict) {
  if (verdict.above_knee != AboveKnee::nothing_higher) {
    return verdict.knee_is_lowest
               ? "The lowest occupancy swept, {}, is already as fast as any; "
                 "nothing lower was measured."
               : "Among the swept configurations, occupancy stops helping at {}.";
  }
  return verdict.knee_is_lowest
             ? "Every measured configuration has {} occupancy, so this sweep cannot show its "
               "effect."
             : "The best time needs the highest occupancy swept, {}, so the sweep shows no point "
               "at which it stops helping.";
}

/// `lead` has a place for the knee.
std::string knee_sentence(const Sweep& sweep, const char* lead, int sms) {
  return fmt::format(fmt::runtime(lead), describe_occupancy(sweep.verdict->knee_occupancy)) +
         above_knee(sweep, sms) +
         (sweep.is_sample()
              ? " This knee rests on a sample, which may have missed the best at any occupancy."
              : "");
}

}  // namespace

std::string occupancy_sentence(const Run& run, const Sweep& sweep) {
  const int sms = run.environment.sms.value_or(0);
  const Ladder* ladder = deciding_ladder(sweep);
  const std::optional<double> ceiling = grid_ceiling(sweep, sms);
  if (!ceiling) {
    return ladder != nullptr ? ladder_sentence(sweep, *ladder, sms)
                             : knee_sentence(sweep, knee_as_verdict(*sweep.verdict), sms);
  }
  const std::string limit =
      fmt::format("The grid limits every row to {} occupancy.", describe_occupancy(*ceiling));
  return ladder != nullptr ? ladder_sentence(sweep, *ladder, sms) + " " + limit
                           : limit + " So this sweep cannot show the effect of more.";
}

std::string occupancy_in_short(const Sweep& sweep) {
  const Ladder* ladder = deciding_ladder(sweep);
  if (ladder == nullptr) return "";
  if (ladder->verdict->shape == LadderShape::slower) return "more is slower";
  if (ladder->verdict->shape == LadderShape::saturates) return "enough at " + enough_level(*ladder);
  return fmt::format("more would help, but {}", what_runs_out(sweep, *ladder));
}

std::string supporting_knee(const Run& run, const Sweep& sweep) {
  const int sms = run.environment.sms.value_or(0);
  const Ladder* ladder = deciding_ladder(sweep);
  if (ladder == nullptr || frontier(sweep).size() == 1) return "";
  // Under a grid's ceiling the knee means nothing, and a rising ladder has said the rest.
  if (grid_ceiling(sweep, sms))
    return ladder->verdict->shape == LadderShape::rising
               ? ""
               : std::string(trim(above_knee(sweep, sms)));
  return knee_sentence(sweep, "In the sweep, where block and code change too, the knee is at {}.",
                       sms);
}

std::string shape_in_words(const Sweep& sweep, const Ladder& ladder) {
  std::string text = "more warps make it slower";
  if (ladder.verdict->shape == LadderShape::saturates)
    text = "saturates at " + enough_level(ladder);
  if (ladder.verdict->shape == LadderShape::rising)
    text = fmt::format("still rising when {}", what_runs_out(sweep, ladder));
  return text + ": " + ladder_figures(sweep, ladder);
}

}  // namespace launchtune
