#include "results/report/html_data.h"

#include "base/text.h"
#include "results/analysis/knee.h"
#include "results/analysis/timeline.h"
#include "results/json/values.h"
#include "results/report/explanation.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

/// With no "<" left, neither "</script" nor "<!--" can end or swallow the element.
std::string embed(const Json& json) { return replace_all(dump_line(json), "<", "\\u003c"); }

/// The page shows launch attributes among the parameters.
Settings settings_of(const Configuration& configuration) {
  Settings settings = configuration.parameters;
  for (const IntegerAxis& axis : launch_attributes()) {
    const std::optional<int> value = configuration.*axis.value;
    if (value) settings.emplace_back(axis.key, std::int64_t{*value});
  }
  return settings;
}

/// In the order of FIELDS in page/rows.js.
Json row_data(const Row& row) {
  constexpr std::size_t kUsualCells = 19;
  Json::array_t cells;
  cells.reserve(kUsualCells);
  const auto add = [&](auto&&... values) {
    (cells.emplace_back(std::forward<decltype(values)>(values)), ...);
  };
  const auto skip = [&](std::size_t count) { cells.resize(cells.size() + count); };
  add(describe_block(row.configuration.block), volume(row.configuration.block),
      or_null(row.configuration.maxrregcount), printable(to_text(settings_of(row.configuration))),
      name_of(row.status), printable(row.reason), or_null(row.rank), or_null(row.same_as),
      or_null(row.achieved_occupancy));
  const std::optional<Resources>& code = row.resources;
  code ? add(code->registers, or_null(row.spill_stores()),
             code->static_shared_bytes + row.dynamic_shared_bytes, code->cap_ignored)
       : skip(4);
  row.residency ? add(row.residency->occupancy, join(row.residency->limiter, "+")) : skip(2);
  row.time ? add(row.time->median, row.time->low, row.time->high, row.time->samples.size())
           : skip(4);
  // Few rows have these, so the others end early.
  const bool over_bounds = row.configuration.mechanism() == Mechanism::maxrregcount_over_bounds;
  if (row.configuration.min_blocks || over_bounds)
    add(or_null(row.configuration.min_blocks), over_bounds);
  if (row.configuration.maxnreg) {
    cells.resize(kUsualCells + 2);
    add(*row.configuration.maxnreg);
  }
  return cells;
}

Json ladder_data(const Sweep& sweep, const Ladder& ladder) {
  const bool reaches_enough = ladder.verdict && ladder.verdict->shape != LadderShape::rising;
  Json steps = Json::array();
  for (std::size_t i = 0; i < ladder.steps.size(); ++i) {
    const Step& step = ladder.steps[i];
    if (!step.time) continue;
    steps.push_back({{"blocks", step.blocks_per_sm},
                     {"occupancy", step.occupancy},
                     {"achieved", or_null(step.achieved_occupancy)},
                     {"shared", step.dynamic_shared_bytes},
                     {"state", name_of(step.state)},
                     {"reason", printable(step.reason)},
                     {"time", step.time->median},
                     {"low", step.time->low},
                     {"high", step.time->high},
                     {"samples", step.time->samples.size()},
                     {"enough", reaches_enough && ladder.verdict->step == i}});
  }
  return {{"label", describe_ladder(sweep, ladder)},
          {"carveout", or_null(ladder.carveout_percent)},
          {"steps", steps}};
}

Json timeline_data(const Sweep& sweep, const Timeline& timeline) {
  const Activity& seen = timeline.activity;
  const Tail tail = tail_of(seen);
  return {{"label", describe_subject(sweep, timeline.row, timeline.step)},
          {"isBest", &timeline == timeline_of_winner(sweep)},
          {"isBaseline", &timeline == timeline_of_baseline(sweep)},
          {"ends", seen.end_us},
          {"occupancy", seen.occupancy},
          {"busy", seen.busy_sms},
          {"tailBegins", tail.begin_us},
          {"lost", tail.lost_share}};
}

Json point_data(const Run& run, const CurvePoint& point) {
  const Sweep& sweep = run.sweeps[point.sweep];
  const auto timed = [&](std::size_t index) -> Json {
    const Row& row = sweep.rows[index];
    if (!row.time) return nullptr;
    return {{"label", describe_row(row)}, {"time", row.time->median}};
  };
  return {{"size", point.size},
          {"problem", printable(to_text(sweep.problem))},
          {"waves", or_null(point.waves)},
          {"bytes", or_null(sweep.bytes)},
          {"operations", or_null(sweep.operations)},
          {"best", timed(sweep.verdict->best)},
          {"single", timed(point.row)},
          {"baseline", timed(sweep.baseline)}};
}

}  // namespace

std::string sweep_data(const Sweep& sweep) {
  Json head{{"baseline", sweep.baseline},  {"best", nullptr},          {"knee", nullptr},
            {"frontier", frontier(sweep)}, {"ladders", Json::array()}, {"whyNoAchieved", ""},
            {"timelines", Json::array()}};
  if (sweep.verdict) {
    head["best"] = sweep.verdict->best;
    head["knee"] = sweep.verdict->knee_occupancy;
    head["sample"] = sweep.is_sample();
    head["whyNoAchieved"] = printable(sweep.rows[sweep.verdict->best].why_no_achieved_occupancy);
    for (const Timeline& timeline : sweep.timelines)
      head["timelines"].push_back(timeline_data(sweep, timeline));
  }
  for (const Ladder& ladder : sweep.ladders) head["ladders"].push_back(ladder_data(sweep, ladder));
  // A row at a time, so that no tree of them all is built.
  std::string text = "{\"head\":" + embed(head) + ",\"rows\":[";
  for (const Row& row : sweep.rows)
    text.append(&row == sweep.rows.data() ? "\n" : ",\n").append(embed(row_data(row)));
  text += "]}";
  return text;
}

std::string scaling_data(const Run& run, const Scaling& scaling) {
  Json curves = Json::array();
  for (const Curve& curve : scaling.curves) {
    Json points = Json::array();
    for (const CurvePoint& point : curve.points) points.push_back(point_data(run, point));
    Json boundaries = Json::array();
    for (const WaveBoundary& each : curve.boundaries)
      boundaries.push_back({{"waves", each.waves}, {"size", each.size}});
    curves.push_back({{"axis", printable(curve.axis)},
                      {"fixed", printable(to_text(curve.fixed))},
                      {"points", points},
                      {"boundaries", boundaries},
                      {"flatUntil", or_null(curve.flat_until)},
                      {"linearFrom", or_null(curve.linear_from)}});
  }
  return embed({{"hasSingle", scaling.compromise.has_value()}, {"curves", curves}});
}

}  // namespace launchtune
