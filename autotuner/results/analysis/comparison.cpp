#include "results/analysis/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "results/analysis/circumstances.h"
#include "results/analysis/pairing.h"
#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

/// The chance that noise alone passes the test for any of a comparison's pairs. It must then pass
/// the threshold too.
constexpr double kFalseAlarm = 0.05;
/// Paired times allow a threshold so low that it no longer filters a noisy kernel's alarms.
constexpr double kPairedFalseAlarm = 0.01;

void check_kinds(const Run& base, const Location& base_at, const Run& next,
                 const Location& next_at) {
  const bool plans = base.kind == RunKind::plan;
  if (plans != (next.kind == RunKind::plan)) {
    throw InputError(
        plans ? base_at : next_at, "this is a plan, which has no times, and the other is not",
        "Compare two plans, or two runs. To gate plans on a run's winners, add --winners RUN.");
  }
}

void check_kernels(const Run& base, const Run& next, const CompareOptions& options) {
  std::set<std::string> known;
  for (const Run* run : {&base, &next}) {
    for (const Sweep& sweep : run->sweeps) known.insert(sweep.kernel);
  }
  const auto check = [&](const std::string& kernel, const char* option) {
    if (known.contains(kernel)) return;
    throw InputError(Location::of_file(option),
                     fmt::format("neither run has a kernel {}", quote(kernel)),
                     suggest(kernel, {known.begin(), known.end()}));
  };
  for (const std::string& kernel : options.kernels) check(kernel, "--kernel");
  for (const auto& each : options.thresholds.by_kernel) check(each.first, "--threshold");
}

/// The first output that has moved by more than all its values' tolerances together allow.
std::string changed_output(const Sweep& before, const Sweep& after) {
  if (!before.outputs || !after.outputs || before.outputs->inputs != after.outputs->inputs)
    return "";
  for (const OutputDigest& is : after.outputs->buffers) {
    if (before.outputs->contradict(is)) return is.name;
  }
  return "";
}

Change change_of_resources(const Pair& pair, const CompareOptions& options) {
  const Row& was = pair.before->row();
  const Row& is = pair.after->row();
  if (is.resources->spill_store_bytes > was.resources->spill_store_bytes ||
      is.resources->spill_load_bytes > was.resources->spill_load_bytes) {
    return Change::spills;
  }
  double needed = was.residency->occupancy;
  // A winner that is held to fewer blocks on purpose loses nothing above that limit.
  if (const Sweep* model =
          options.winners != nullptr
              ? find_sweep(*options.winners, pair.sweep->kernel, pair.sweep->problem)
              : nullptr;
      model != nullptr && model->shipped->carveout_percent &&
      model->rows[model->shipped->row].residency) {
    needed = std::min(needed, model->rows[model->shipped->row].residency->occupancy);
  }
  return is.residency->occupancy < needed ? Change::occupancy : Change::same;
}

/// Everything but the time.
Change change_of(Pair& pair, const CompareOptions& options) {
  if (!pair.after) return Change::vanished;
  if (!pair.after->is_sound()) return Change::broken;
  if (!pair.before) return Change::added;
  if (!pair.before->is_sound()) return Change::mended;
  if (pair.after->run->kind == RunKind::plan) return change_of_resources(pair, options);
  if (!pair.after->time()) return Change::broken;
  if (!pair.before->time()) return Change::mended;
  pair.shift = Shift{pair.after->time()->median / pair.before->time()->median};
  if (const auto paired = paired_shift(*pair.before->sweep, *pair.after->sweep))
    pair.shift = Shift{.ratio = std::exp(paired->mean), .is_paired = true};
  pair.changed_output = changed_output(*pair.before->sweep, *pair.after->sweep);
  return pair.changed_output.empty() || options.other_outputs ? Change::same : Change::other_output;
}

void judge_times(std::vector<Pair>& pairs) {
  std::vector<Pair*> timed;
  std::vector<double> rises;
  std::vector<double> falls;
  for (Pair& pair : pairs) {
    if (!pair.shift) continue;
    const Estimate gap = pair.shift->is_paired
                             ? paired_shift(*pair.before->sweep, *pair.after->sweep).value()
                             : welch_difference(pair.before->level(), pair.after->level());
    pair.shift->margin = std::expm1(margin_of_error(gap));
    timed.push_back(&pair);
    rises.push_back(one_sided_p(gap));
    falls.push_back(1 - rises.back());
  }
  rises = holm_adjust(rises);
  falls = holm_adjust(falls);
  for (std::size_t i = 0; i < timed.size(); ++i) {
    Pair& pair = *timed[i];
    Shift& shift = *pair.shift;
    shift.p_value = shift.ratio >= 1 ? rises[i] : falls[i];
    if (pair.change != Change::same) continue;
    const bool certain = shift.p_value < (shift.is_paired ? kPairedFalseAlarm : kFalseAlarm);
    if (shift.ratio > 1 + pair.threshold) pair.change = certain ? Change::slower : Change::doubtful;
    if (1 / shift.ratio > 1 + pair.threshold && certain) pair.change = Change::faster;
  }
}

std::optional<std::size_t> overtaken_by(const Pair& pair) {
  if (!pair.after || !pair.after->time() || !pair.after->sweep->verdict) return std::nullopt;
  if (pair.role == Role::baseline && (!pair.before || pair.before->row().rank != 1))
    return std::nullopt;
  const Sweep& sweep = *pair.after->sweep;
  const std::size_t best = sweep.verdict->best;
  // Rows just outside the top tie come and go with the noise.
  const bool behind =
      pair.after->time()->median > sweep.rows[best].time->median * (1 + 2 * kTieMargin);
  return behind && pair.after->row().rank != 1 ? std::optional(best) : std::nullopt;
}

}  // namespace

std::string_view name_of(Change change) {
  constexpr std::array kNames{"unchanged", "faster", "new",           "mended",
                              "doubtful",  "slower", "more_spills",   "lower_occupancy",
                              "vanished",  "broken", "output_changed"};
  return kNames.at(static_cast<std::size_t>(change));
}

std::size_t Comparison::failures() const {
  return faults.size() + std::ranges::count(pairs, true, &Pair::fails);
}

void check_base(const Run& base, const std::string& base_name) {
  if (base.complete) return;
  throw InputError(Location::of_file(base_name), "the base was stopped before its end",
                   "Finish it, or choose another base.");
}

Comparison compare(const Run& base, const std::string& base_name, const Run& next,
                   const std::string& next_name, const CompareOptions& options) {
  const Location base_at = Location::of_file(base_name);
  const Location next_at = Location::of_file(next_name);
  Comparison comparison{&base, &next};
  check_kinds(base, base_at, next, next_at);
  check_base(base, base_name);
  check_kernels(base, next, options);
  if (!next.complete) comparison.faults.emplace_back("The new run was stopped before its end.");

  comparison.pairs = pair_up(base, next, options);
  for (Pair& pair : comparison.pairs) {
    pair.threshold = options.thresholds.of(*pair.sweep);
    pair.change = change_of(pair, options);
    pair.overtaken = overtaken_by(pair);
  }
  judge_times(comparison.pairs);
  check_circumstances(comparison, next_at, options);
  for (Pair& pair : comparison.pairs)
    pair.fails = pair.change >= (options.strict ? Change::doubtful : Change::slower);

  const auto is_compared = [](const Pair& pair) {
    return pair.change != Change::added && pair.change != Change::mended;
  };
  if (std::ranges::none_of(comparison.pairs, is_compared)) {
    throw InputError(
        base_at,
        "nothing can be compared: the base has no valid result for anything that is shipped",
        "Choose a base in which these kernels worked.");
  }
  return comparison;
}

}  // namespace launchtune
