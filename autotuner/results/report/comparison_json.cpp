#include "results/report/comparison.h"
#include "results/report/comparison_words.h"
#include "results/report/spot_json.h"

namespace launchtune {
namespace {

Json encode_side(const Run& run) {
  return {{"kind", name_of(run.kind)},
          {"started", run.started},
          {"commit", or_null(run.commit)},
          {"gpu", or_null(run.environment.gpu)}};
}

Json encode_spot(const std::optional<Spot>& spot) {
  if (!spot) return {};
  const Row& row = spot->row();
  Json json{{"row", spot->index}, {"block", row.configuration.block}};
  add_integer_axes(row.configuration, json);
  json.update({{"parameters", encode_settings(row.configuration.parameters)},
               {"status", name_of(row.status)},
               {"time_us", member(spot->time(), &Timing::median)},
               {"registers", member(row.resources, &Resources::registers)},
               {"spill_store_bytes", or_null(row.spill_stores())},
               {"theoretical_occupancy", member(row.residency, &Residency::occupancy)}});
  return json;
}

Json encode_pair(const Pair& pair) {
  Json json{{"kernel", pair.sweep->kernel},
            {"problem", encode_settings(pair.sweep->problem)},
            {"role", name_of(pair.role)},
            {"result", name_of(pair.change)},
            {"failed", pair.fails},
            {"text", or_null(explain_pair(pair))},
            {"ratio", member(pair.shift, &Shift::ratio)},
            {"doubt", member(pair.shift, &Shift::margin)},
            {"p", member(pair.shift, &Shift::p_value)},
            {"threshold", pair.threshold},
            {"base", encode_spot(pair.before)},
            {"new", encode_spot(pair.after)},
            {"changes", encode_differences(pair_differences(pair))},
            {"better_row", or_null(pair.overtaken)}};
  if (pair.is_paired()) json["paired"] = true;
  return json;
}

}  // namespace

std::string to_json(const Comparison& comparison) {
  Json pairs = Json::array();
  for (const Pair& pair : comparison.pairs) pairs.push_back(encode_pair(pair));
  return dump_indented(
      {{"format", 1},
       {"passed", comparison.failures() == 0},
       {"base", encode_side(*comparison.base)},
       {"new", encode_side(*comparison.next)},
       {"changes", encode_differences(machine_differences(*comparison.base, *comparison.next))},
       {"faults", comparison.faults},
       {"warnings", comparison.warnings},
       {"kernels", std::move(pairs)}});
}

}  // namespace launchtune
