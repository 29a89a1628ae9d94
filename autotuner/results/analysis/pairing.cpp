#include "results/analysis/pairing.h"

#include <algorithm>

#include "results/analysis/ladder.h"

namespace launchtune {
namespace {

/// One sweep of one run, which may lack it.
struct Half {
  const Run& run;
  const Sweep* sweep;

  [[nodiscard]] const Sweep* as_bench() const {
    return sweep != nullptr && sweep->shipped ? sweep : nullptr;
  }

  [[nodiscard]] std::optional<Spot> at(std::optional<std::size_t> row) const {
    return row ? std::optional(Spot{&run, sweep, *row}) : std::nullopt;
  }
  [[nodiscard]] std::optional<Spot> baseline() const {
    return sweep != nullptr ? at(sweep->baseline) : std::nullopt;
  }
  [[nodiscard]] std::optional<Spot> best() const {
    return sweep != nullptr && sweep->verdict ? at(sweep->verdict->best) : std::nullopt;
  }
  [[nodiscard]] std::optional<Spot> like(const Row& row) const {
    return sweep != nullptr ? at(find_row(*sweep, row.configuration)) : std::nullopt;
  }

  /// A bench has its own. Any other run has that of the `model` bench, if it has swept it.
  [[nodiscard]] std::optional<Spot> shipped(const Sweep& model) const {
    if (as_bench() != nullptr) return at(sweep->shipped->row);
    const Row& row = model.rows[model.shipped->row];
    std::optional<Spot> found = like(row);
    if (!found || !found->row().time || !model.shipped->carveout_percent) return found;
    const Ladder* ladder = ladder_of(*sweep, found->index);
    if (ladder == nullptr) return std::nullopt;
    const auto step =
        std::ranges::find(ladder->steps, row.dynamic_shared_bytes, &Step::dynamic_shared_bytes);
    if (step == ladder->steps.end() || !step->counts()) return std::nullopt;
    found->step = &*step;
    return found;
  }
};

void add_pairs(const Half& base, const Half& next, const CompareOptions& options,
               std::vector<Pair>& pairs) {
  const Sweep* sweep = next.sweep != nullptr ? next.sweep : base.sweep;
  if (!options.kernels.empty() && std::ranges::count(options.kernels, sweep->kernel) == 0) return;
  const Sweep* model = base.as_bench() != nullptr ? base.as_bench() : next.as_bench();
  if (model == nullptr && options.winners != nullptr)
    model = find_sweep(*options.winners, sweep->kernel, sweep->problem);
  if (model != nullptr) {
    pairs.push_back({sweep, Role::shipped, base.shipped(*model), next.shipped(*model)});
    return;
  }
  const Pair baseline{sweep, Role::baseline, base.baseline(), next.baseline()};
  Pair winner{sweep, Role::winner, base.best(), next.best()};
  if (const auto same = winner.before ? next.like(winner.before->row()) : std::nullopt)
    winner.after = same;

  const auto index = [](const std::optional<Spot>& spot) {
    return spot ? std::optional(spot->index) : std::nullopt;
  };
  const auto sound = [](const std::optional<Spot>& spot) { return spot && spot->is_sound(); };
  const bool has_winner = (winner.before || winner.after) && options.only != Role::baseline;
  const bool twice = index(baseline.before) == index(winner.before) &&
                     index(baseline.after) == index(winner.after);
  // With `expected`, a sweep can have a winner and a baseline that has never worked.
  const bool never_worked = !sound(baseline.before) && !sound(baseline.after);
  const bool with_baseline =
      !has_winner || (options.only != Role::winner && !never_worked && next.sweep != nullptr);
  if (with_baseline) pairs.push_back(baseline);
  if (has_winner && !(with_baseline && twice)) pairs.push_back(winner);
}

}  // namespace

std::vector<Pair> pair_up(const Run& base, const Run& next, const CompareOptions& options) {
  std::vector<Pair> pairs;
  for (const Sweep& sweep : base.sweeps)
    add_pairs({base, &sweep}, {next, find_sweep(next, sweep.kernel, sweep.problem)}, options,
              pairs);
  for (const Sweep& sweep : next.sweeps) {
    if (find_sweep(base, sweep.kernel, sweep.problem) == nullptr)
      add_pairs({base, nullptr}, {next, &sweep}, options, pairs);
  }
  return pairs;
}

}  // namespace launchtune
