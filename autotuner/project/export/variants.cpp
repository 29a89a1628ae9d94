#include "project/export/variants.h"

#include <algorithm>

#include "results/analysis/clearance.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

/// Every launch that may be shipped for a size, the best first.
std::vector<Pick> launches_at(const Sweep& sweep) {
  const Row& best = sweep.rows[sweep.verdict->best];
  std::vector<Pick> picks;
  // The step was timed beside the best row, so only their ratio is known.
  double step_gain = 1;
  if (const Pick first = recommended_pick(sweep); first.step) {
    picks.push_back(first);
    step_gain = sweep.challenge->gain();
  }
  std::vector<std::size_t> order = cleared_rows(sweep);
  const auto ties = [&](std::size_t i) { return sweep.rows[i].rank <= best.rank; };
  const double fastest = (best.rank == 1 ? sweep.rows[sweep.verdict->fastest] : best).time->median;
  std::stable_partition(order.begin(), order.end(), [&](std::size_t i) {
    return ties(i) && sweep.rows[i].configuration.block == best.configuration.block;
  });
  std::stable_partition(order.begin(), order.end(),
                        [&](std::size_t i) { return i == sweep.verdict->best; });
  for (const std::size_t index : order) {
    const Row& row = sweep.rows[index];
    picks.push_back(
        {&sweep, &row, std::nullopt, step_gain * (ties(index) ? 1 : row.time->median / fastest)});
  }
  return picks;
}

/// `launches` are a variant's at each size, the best first.
void choose_for_other_sizes(const std::vector<std::vector<Pick>>& launches, Shipped& variant) {
  struct Record {
    Pick last;
    std::size_t sizes = 0;
    double loss = 1;
  };
  std::map<Configuration, Record> records;  // the variant settles the register limit
  for (const std::vector<Pick>& at_size : launches) {
    for (const Pick& pick : at_size) {
      Record& record = records[pick.row->configuration.without_register_limit()];
      if (!pick.step) record = {pick, record.sizes + 1, std::max(record.loss, pick.loss)};
    }
  }
  // The last size is the largest. A ladder's row is among its launches too, so there is one without
  // a step.
  std::optional<Record> best;
  for (const Pick& pick : launches.back()) {
    const Record& record = records[pick.row->configuration.without_register_limit()];
    if (!best || std::pair(record.sizes, -record.loss) > std::pair(best->sizes, -best->loss))
      best = record;
  }
  variant.any_size = variant.fallback = best.value().last;
  const Sweep& largest = *variant.subject->sizes.back();
  const Configuration baseline =
      largest.rows[largest.baseline].configuration.without_register_limit();
  Configuration with_tuned_parameters = baseline;
  with_tuned_parameters.parameters = variant.any_size.row->configuration.parameters;
  for (const Configuration& wanted : {with_tuned_parameters, baseline}) {
    const Record& record = records[wanted];
    if (record.sizes == launches.size()) variant.fallback = record.last;
  }
}

}  // namespace

Pick recommended_pick(const Sweep& sweep) {
  return {&sweep, &sweep.rows[winning_row(sweep)], winning_step(sweep)};
}

std::int64_t Pick::shared_bytes() const {
  return step ? sweep->step_at(*step).dynamic_shared_bytes : row->dynamic_shared_bytes;
}

std::optional<int> Pick::carveout_percent() const {
  return step ? sweep->ladders[step->ladder].carveout_percent : row->configuration.carveout;
}

double Pick::us() const { return step ? sweep->challenge->step_time.median : row->time->median; }

std::vector<Shipped> variants_of(const Subject& subject) {
  struct Found {
    std::vector<std::vector<Pick>> launches;
    std::size_t place = 0;  ///< Of its best launch among those at the largest size.
  };
  std::map<std::tuple<BuildFlags, std::string, std::optional<int>>, Found> found;
  for (std::size_t size = 0; size < subject.sizes.size(); ++size) {
    const Sweep& sweep = *subject.sizes[size];
    std::size_t place = 0;
    for (const Pick& pick : launches_at(sweep)) {
      // Compiled code has the flags of the build that it came from.
      const BuildFlags flags =
          is_compiled(subject.source) ? BuildFlags() : added_flags(sweep, *pick.row);
      Found& each = found[{flags, subject.spec->launch.entry.render(subject.bind(sweep, *pick.row)),
                           pick.row->configuration.maxnreg}];
      each.launches.resize(subject.sizes.size());
      if (each.launches[size].empty()) each.place = place++;
      each.launches[size].push_back(pick);
    }
  }

  std::map<std::size_t, Shipped> by_place;
  for (const auto& [key, each] : found) {
    if (std::ranges::any_of(each.launches, [](const auto& at_size) { return at_size.empty(); }))
      continue;
    const auto& [flags, entry, maxnreg] = key;
    Shipped& variant = by_place[each.place] = {&subject, flags, entry, maxnreg};
    for (const std::vector<Pick>& at_size : each.launches) {
      variant.picks.push_back(at_size[0]);
      variant.loss = std::max(variant.loss, at_size[0].loss);
    }
    choose_for_other_sizes(each.launches, variant);
  }
  std::vector<Shipped> variants;
  variants.reserve(by_place.size());
  for (auto& each : by_place) variants.push_back(std::move(each.second));
  std::ranges::stable_sort(variants, {}, &Shipped::loss);
  return variants;
}

}  // namespace launchtune
