#include "results/report/sizes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "results/analysis/clearance.h"
#include "results/analysis/residency.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

/// A sweep's problem, without the names that are the same at every size.
std::string name_size(const Run& run, const Scaling& scaling, std::size_t sweep) {
  Settings problem = run.sweeps[sweep].problem;
  std::erase_if(problem, [&](const auto& entry) {
    return std::ranges::all_of(scaling.sweeps, [&](std::size_t other) {
      return std::ranges::count(run.sweeps[other].problem, entry) > 0;
    });
  });
  return printable(to_text(problem));
}

std::string compromise_sentence(const Run& run, const Scaling& scaling) {
  if (!scaling.compromise)
    return "No configuration is valid at every size, so each size needs its own.";
  const Compromise& compromise = *scaling.compromise;
  const Sweep& first = run.sweeps[scaling.sweeps[0]];
  const Row& row = first.rows[compromise.rows[0]];
  const std::string advice = compromise.rows[0] == first.baseline
                                 ? fmt::format("keep the baseline ({})", describe_row(row))
                                 : "use " + describe_choice(row);
  if (compromise.worst_ratio == 1)
    return fmt::format("For all sizes, {}: it is the fastest at each.", advice);
  return fmt::format("For all sizes, {}: at worst it is {} than a size's own fastest, at {}.",
                     advice, describe_loss(compromise.worst_ratio),
                     name_size(run, scaling, compromise.worst_sweep));
}

std::string ranges_sentence(const Run& run, const Scaling& scaling) {
  if (!scaling.compromise) return "";
  std::vector<SizedRow> shipped;
  for (std::size_t place = 0; place < scaling.sweeps.size(); ++place) {
    const Sweep& sweep = run.sweeps[scaling.sweeps[place]];
    const Row& best = sweep.rows[sweep.verdict->best];
    const Row& single = sweep.rows[scaling.compromise->rows[place]];
    shipped.push_back({&sweep, is_same_build(best, single) ? &best : &single});
  }
  const std::optional<RangeRule> rule = find_range_rule(shipped);
  if (!rule || rule->ranges.size() < 2) return "";
  return fmt::format("With that code, `export --ranges` chooses among {} ranges of {}. {}",
                     rule->ranges.size(), printable(rule->axis), left_out_sentence(*rule));
}

std::string place_of(const Curve& curve, std::size_t index) {
  const CurvePoint& point = curve.points[index];
  return fmt::format("{}={:.12g}{}", curve.axis, point.size,
                     point.waves ? fmt::format(" ({} waves)", describe_waves(*point.waves)) : "");
}

std::string curve_sentence(const Curve& curve) {
  const CurvePoint& last = curve.points.back();
  std::vector<std::string> parts;
  if (curve.flat_until) {
    parts.push_back(fmt::format("is flat, at about {}, up to {}", describe_time(curve.points[0].us),
                                place_of(curve, *curve.flat_until)));
  }
  if (curve.linear_from) {
    parts.push_back(fmt::format("is linear in {} from {}", curve.work_name,
                                place_of(curve, *curve.linear_from)));
  } else if (const CurvePoint& from = curve.points[curve.flat_until.value_or(0)];
             last.work >= 2 * from.work) {
    parts.push_back(fmt::format("{}grows {:.1f}x for {:.1f}x the work ({})",
                                curve.flat_until ? "then " : "", last.us / from.us,
                                last.work / from.work, curve.work_name));
  }
  if (parts.empty()) return "";
  return printable(fmt::format("{}ime {}.",
                               curve.fixed.empty() ? "T" : "At " + to_text(curve.fixed) + ", t",
                               join(parts, ", and ")));
}

}  // namespace

std::string left_out_sentence(const RangeRule& rule) {
  if (!rule.worst) return "To see what that loses on a size that it has not seen, sweep a third.";
  if (rule.worst->ratio == 1)
    return "Left out in turn, each inner size still got its fastest launch.";
  return fmt::format("Left out in turn, the inner sizes got a launch that is at worst {}, at {}.",
                     describe_loss(rule.worst->ratio),
                     printable(to_text(rule.worst->sweep->problem)));
}

std::string scaling_heading(const Scaling& scaling) {
  return printable(fmt::format("{}  across {} sizes", scaling.kernel, scaling.sweeps.size()));
}

std::vector<std::string> scaling_answer(const Run& run, const Scaling& scaling) {
  std::vector<std::string> sentences{compromise_sentence(run, scaling),
                                     ranges_sentence(run, scaling)};
  for (const std::size_t sweep : scaling.sweeps) {
    if (!has_weak_check(run.sweeps[sweep])) continue;
    sentences.push_back(
        fmt::format("The output check is weak at {}, so no other block is considered.",
                    name_size(run, scaling, sweep)));
    break;
  }
  for (const Curve& curve : scaling.curves) sentences.push_back(curve_sentence(curve));
  std::erase(sentences, "");
  return sentences;
}

Table scaling_table(const Run& run, const Scaling& scaling) {
  Table table;
  table.columns = {{"size"},
                   {"best"},
                   {"time", true},
                   {"throughput", true},
                   {"single choice", true},
                   {"its loss", true},
                   {"its waves", true}};
  for (std::size_t place = 0; place < scaling.sweeps.size(); ++place) {
    const Sweep& sweep = run.sweeps[scaling.sweeps[place]];
    const Row& best = sweep.rows[sweep.verdict->best];
    std::vector<std::string> cells{name_size(run, scaling, scaling.sweeps[place]),
                                   describe_row(best),
                                   describe_time(best.time->median),
                                   describe_throughput(sweep, best.time->median),
                                   "",
                                   "",
                                   ""};
    if (scaling.compromise) {
      const Row& row = sweep.rows[scaling.compromise->rows[place]];
      cells[4] = describe_time(row.time->median);
      cells[5] = fmt::format(
          "{:.1f}%",
          100 * (row.time->median / sweep.rows[sweep.verdict->fastest].time->median - 1));
      if (run.environment.sms > 0)
        cells[6] =
            describe_waves(waves_of(row, row.residency->blocks_per_sm, *run.environment.sms));
    }
    table.rows.push_back(std::move(cells));
  }
  drop_empty_columns(table);
  return table;
}

}  // namespace launchtune
