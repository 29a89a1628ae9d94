#include <algorithm>

#include "results/json/json_parts.h"

namespace launchtune {
namespace {

template <class Item, class Encode>
Json encode_all(const std::vector<Item>& items, Encode encode_one) {
  Json json = Json::array();
  for (const Item& item : items) json.push_back(encode_one(item));
  return json;
}

Json encode_step(const Step& step) {
  Json json;
  json["blocks_per_sm"] = step.blocks_per_sm;
  json["theoretical_occupancy"] = step.occupancy;
  json["achieved_occupancy"] = or_null(step.achieved_occupancy);
  json["dynamic_shared_bytes"] = step.dynamic_shared_bytes;
  json["status"] = name_of(step.state);
  json["reason"] = or_null(step.reason);
  json["time_us"] = encode_timing(step.time);
  return json;
}

Json encode_ladder(const Ladder& ladder) {
  Json json;
  json["row"] = ladder.row;
  json["shape"] = ladder.verdict ? Json(name_of(ladder.verdict->shape)) : Json();
  json["enough_step"] = member(ladder.verdict, &LadderVerdict::step);
  json["fastest_step"] = member(ladder.verdict, &LadderVerdict::fastest);
  json["borderline"] = member(ladder.verdict, &LadderVerdict::borderline);
  json["note"] = or_null(ladder.note);
  json["carveout_percent"] = or_null(ladder.carveout_percent);
  json["unlimited_time_us"] = encode_timing(ladder.unlimited);
  json["steps"] = encode_all(ladder.steps, encode_step);
  return json;
}

Json encode_challenge(const Challenge& challenge) {
  Json json;
  json["ladder"] = challenge.step.ladder;
  json["step"] = challenge.step.step;
  json["won"] = challenge.won;
  json["step_time_us"] = encode_timing(challenge.step_time);
  json["row_time_us"] = encode_timing(challenge.row_time);
  return json;
}

Json encode_diagnosis(const Diagnosis& diagnosis) {
  Json json;
  json["row"] = diagnosis.row;
  json["ladder"] = member(diagnosis.step, &StepIndex::ladder);
  json["step"] = member(diagnosis.step, &StepIndex::step);
  json["findings"] = encode_all(diagnosis.findings, [](const Finding& finding) {
    return Json{{"cause", finding.cause}, {"text", finding.text}};
  });
  json["counters"] = diagnosis.counters;
  json["requested"] = diagnosis.requested;
  json["why_no_counters"] = or_null(diagnosis.why_no_counters);
  return json;
}

std::optional<Timing> maybe_timing(const Field& field) {
  return field.is_null() ? std::nullopt : std::optional(read_timing(field));
}

Step read_step(const Field& field) {
  Step step;
  step.blocks_per_sm = field["blocks_per_sm"].as<int>();
  step.occupancy = field["theoretical_occupancy"].as<double>();
  step.achieved_occupancy = field["achieved_occupancy"].maybe<double>();
  step.dynamic_shared_bytes = field["dynamic_shared_bytes"].as<std::int64_t>();
  step.state = field["status"].named(StepState::failed);
  step.reason = field["reason"].text_or_empty();
  step.time = maybe_timing(field["time_us"]);
  field.require(step.time.has_value() != (step.state == StepState::failed), "timed unless it failed");
  return step;
}

std::size_t read_timed_step(const Field& field, const Ladder& ladder) {
  const auto index = field.as<std::size_t>();
  field.require(index < ladder.steps.size() && ladder.steps[index].time, "the index of a timed step");
  return index;
}

Ladder read_ladder(const Field& field, const Sweep& sweep) {
  Ladder ladder;
  ladder.row = read_ok_index(field["row"], sweep);
  ladder.note = field["note"].text_or_empty();
  ladder.carveout_percent = field["carveout_percent"].maybe<int>();
  ladder.unlimited = maybe_timing(field["unlimited_time_us"]);
  ladder.steps = field["steps"].each(read_step);
  field.require(ladder.steps.empty() || ladder.carveout_percent, "a ladder whose steps have a carve-out");
  if (field["shape"].is_null()) return ladder;
  ladder.verdict = {field["shape"].named(LadderShape::slower), read_timed_step(field["enough_step"], ladder),
                    read_timed_step(field["fastest_step"], ladder), field["borderline"].as<bool>()};
  field.require(
      ladder.steps.size() > 1 && ladder.steps.back().counts() && std::ranges::count_if(ladder.steps, &Step::counts) > 1,
      "a ladder whose shape rests on its last step and another");
  return ladder;
}

StepIndex read_step_index(const Field& field, const Sweep& sweep) {
  const auto ladder = field["ladder"].as<std::size_t>();
  field["ladder"].require(ladder < sweep.ladders.size(), "the index of a ladder");
  return {ladder, read_timed_step(field["step"], sweep.ladders[ladder])};
}

Challenge read_challenge(const Field& field, const Sweep& sweep) {
  Challenge challenge{.step = read_step_index(field, sweep), .won = field["won"].as<bool>()};
  challenge.step_time = read_timing(field["step_time_us"]);
  challenge.row_time = read_timing(field["row_time_us"]);
  return challenge;
}

Diagnosis read_diagnosis(const Field& field, const Sweep& sweep) {
  Diagnosis diagnosis;
  diagnosis.row = read_ok_index(field["row"], sweep);
  if (!field["step"].is_null()) diagnosis.step = read_step_index(field, sweep);
  diagnosis.findings = field["findings"].each([](const Field& item) {
    Finding finding{item["cause"].as<std::string>()};
    finding.text = item["text"].as<std::string>();
    return finding;
  });
  diagnosis.counters = field["counters"].numbers_by_name();
  diagnosis.requested = field["requested"].list<std::string>();
  diagnosis.why_no_counters = field["why_no_counters"].text_or_empty();
  return diagnosis;
}

}  // namespace

void add_explanation(Json& json, const Sweep& sweep) {
  if (sweep.bytes) json["bytes"] = *sweep.bytes;
  if (sweep.operations) json["operations"] = *sweep.operations;
  if (sweep.empty_launch_us) json["empty_launch_us"] = *sweep.empty_launch_us;
  json["ladder"] = sweep.ladders.empty() ? Json() : encode_all(sweep.ladders, encode_ladder);
  if (sweep.challenge) json["challenge"] = encode_challenge(*sweep.challenge);
  if (!sweep.diagnoses.empty()) json["diagnosis"] = encode_all(sweep.diagnoses, encode_diagnosis);
}

void read_explanation(const Field& field, Sweep& sweep) {
  sweep.bytes = field.optional("bytes").maybe<double>();
  sweep.operations = field.optional("operations").maybe<double>();
  sweep.empty_launch_us = field.optional("empty_launch_us").maybe<double>();
  if (const Field ladders = field.optional("ladder"); !ladders.is_null()) {
    sweep.ladders = ladders.each([&](const Field& item) { return read_ladder(item, sweep); });
  }
  if (const Field challenge = field.optional("challenge"); !challenge.is_null()) {
    sweep.challenge = read_challenge(challenge, sweep);
  }
  if (const Field diagnoses = field.optional("diagnosis"); !diagnoses.is_null()) {
    sweep.diagnoses = diagnoses.each([&](const Field& item) { return read_diagnosis(item, sweep); });
  }
  field.require(sweep.verdict || (sweep.ladders.empty() && sweep.diagnoses.empty()),
                "a sweep with a verdict, since it has a ladder or a diagnosis");
}

}  // namespace launchtune
