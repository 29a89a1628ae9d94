#include "results/analysis/circumstances.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace launchtune {
namespace {

/// Paired times are all from one GPU.
bool is_wholly_paired(const std::vector<Pair>& pairs) {
  const auto is_timed = [](const Pair& pair) { return pair.shift.has_value(); };
  const auto paired = std::ranges::count_if(pairs, &Pair::is_paired);
  return paired > 0 && paired == std::ranges::count_if(pairs, is_timed);
}

void check_gpus(const Run& base, const Run& next, const Location& next_at,
                const CompareOptions& options, std::vector<std::string>& warnings) {
  const bool plans = base.kind == RunKind::plan;
  const std::string& was = plans ? base.environment.arch : base.environment.gpu;
  const std::string& is = plans ? next.environment.arch : next.environment.gpu;
  if (was == is) return;
  const std::string difference =
      printable(fmt::format("the base is for {}, and this for {}", was, is));
  if (!options.other_gpu)
    throw InputError(next_at, difference,
                     "Compare runs from the same GPU model, or add --allow gpu.");
  warnings.push_back(printable(fmt::format("The GPUs differ: {} against {}.", is, was)));
}

std::size_t newly_failing_rows(const Sweep& before, const Sweep& after) {
  std::set<Configuration> failing;
  for (const Row& row : after.rows) {
    if (row.status >= Status::wrong_result) failing.insert(row.configuration);
  }
  return std::ranges::count_if(before.rows, [&](const Row& row) {
    return row.status == Status::ok && failing.contains(row.configuration);
  });
}

/// What two runs' ways of sampling differ in enough to move a time, or nothing.
std::string sampling_difference(const Sweep& before, const Sweep& after) {
  const Sampling was = before.sampling.value_or(Sampling());
  const Sampling is = after.sampling.value_or(Sampling());
  if ((was.placements > 1) != (is.placements > 1)) {
    return fmt::format("in {} of its buffers, and the base in {}",
                       counted(is.placements, "placement"), was.placements);
  }
  const auto [fewer, more] = std::minmax(was.launches_per_sample, is.launches_per_sample);
  if (more < 3 * fewer) return "";
  return fmt::format("with {} for each sample, and the base with {}",
                     counted(is.launches_per_sample, "reading"), was.launches_per_sample);
}

/// The 95% margin of a bench's own time, if a slowdown of twice the threshold could hide in it.
std::optional<double> excessive_noise(const Pair& pair, const Spot& spot) {
  constexpr double kAlwaysTolerated = 0.06;
  if (!spot.sweep->shipped) return std::nullopt;
  const double margin =
      pair.shift->is_paired ? pair.shift->margin : std::expm1(margin_of_error(spot.level()));
  return margin > std::max(2 * pair.threshold, kAlwaysTolerated) ? std::optional(margin)
                                                                 : std::nullopt;
}

std::string noise_sentence(const char* run, const Pair& pair, double margin) {
  return fmt::format("{} knows the time of {} only to within {:.0f}%, which can hide a slowdown.",
                     run, printable(label_of(*pair.sweep)), 100 * margin);
}

/// What matters only where the base's stored time is used.
void check_stored_time(const Pair& pair, const Location& where, const CompareOptions& options,
                       Comparison& comparison) {
  const Sweep& before = *pair.before->sweep;
  const Sweep& after = *pair.sweep;
  const std::string label = printable(label_of(after));
  if (after.shipped && !after.shipped->pairings.empty()) {
    const Pairing* pairing = pairing_of(before, after);
    comparison.warnings.push_back(fmt::format(
        "{} is compared with the base's stored time, and not paired: {}.", label,
        pairing != nullptr ? printable(pairing->why_not) : "the bench was against another base"));
  }
  if (const std::string difference = sampling_difference(before, after); !difference.empty()) {
    comparison.warnings.push_back(fmt::format(
        "{} was sampled {}, which can move its time by a few percent.", label, difference));
  }
  if (const auto margin = excessive_noise(pair, *pair.before))
    comparison.warnings.push_back(noise_sentence("The base", pair, *margin));
  if (before.cache != after.cache) {
    const std::string difference =
        printable(fmt::format("{} was timed with a {} cache, and with a {} one in the base", label,
                              after.cache, before.cache));
    if (!options.other_cache)
      throw InputError(where, difference, "Set the same `measure.cache`, or add --allow cache.");
    comparison.warnings.push_back(difference + ".");
  }
  if (before.gpu_uuid != after.gpu_uuid &&
      comparison.base->environment.gpu == comparison.next->environment.gpu)
    add_warning(comparison.warnings,
                "The runs are from different cards of the same model, whose speeds can differ.");
  if (before.conditions && before.conditions->disturbed)
    comparison.warnings.push_back(
        fmt::format("The GPU was disturbed while the base timed {}.", label));
}

void check_conditions(const Pair& pair, const CompareOptions& options, Comparison& comparison) {
  const Sweep& before = *pair.before->sweep;
  const Sweep& after = *pair.sweep;
  const std::string label = printable(label_of(after));
  std::vector<std::string>& doubts = options.strict ? comparison.faults : comparison.warnings;
  if (after.conditions && after.conditions->disturbed)
    doubts.push_back(fmt::format("The GPU was disturbed while the new run timed {}.", label));
  if (const auto margin = excessive_noise(pair, *pair.after))
    doubts.push_back(noise_sentence("The new run", pair, *margin));
  if (const std::size_t failing = after.shipped ? 0 : newly_failing_rows(before, after);
      failing > 0) {
    comparison.warnings.push_back(fmt::format("{} has {} that worked in the base and now fail{}.",
                                              label, counted(failing, "configuration"),
                                              failing == 1 ? "s" : ""));
  }
  if (!after.shipped || !before.shipped) {
    add_warning(comparison.warnings,
                "A sweep has one worker, so the spread between workers is taken to be 1%. "
                "`launchtune bench` measures it.");
  }
}

/// `own` is the pair's half in this run, and `other` its half in the other run.
void check_sample(const Run& run, const Sweep& like, const std::optional<Spot>& own,
                  const std::optional<Spot>& other, std::vector<std::string>& warnings) {
  const Sweep* sweep = find_sweep(run, like.kernel, like.problem);
  if (sweep == nullptr || !sweep->is_sample() ||
      (own && (!other || find_row(*sweep, other->row().configuration))))
    return;
  add_warning(warnings,
              fmt::format("{} has a budget, and its sample lacks a configuration that is compared. "
                          "Compare benches, or runs or plans with --budget none.",
                          printable(label_of(like))));
}

}  // namespace

void check_circumstances(Comparison& comparison, const Location& next_at,
                         const CompareOptions& options) {
  const Run& base = *comparison.base;
  const Run& next = *comparison.next;
  if (!is_wholly_paired(comparison.pairs))
    check_gpus(base, next, next_at, options, comparison.warnings);
  const Sweep* checked = nullptr;
  for (const Pair& pair : comparison.pairs) {
    check_sample(base, *pair.sweep, pair.before, pair.after, comparison.warnings);
    check_sample(next, *pair.sweep, pair.after, pair.before, comparison.warnings);
    if (!pair.shift || std::exchange(checked, pair.sweep) == pair.sweep) continue;
    if (!pair.shift->is_paired) check_stored_time(pair, next_at, options, comparison);
    check_conditions(pair, options, comparison);
  }
}

}  // namespace launchtune
