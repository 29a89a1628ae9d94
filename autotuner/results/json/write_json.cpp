#include "results/json/json_parts.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

constexpr std::size_t kRoomForRow = 900;

Json absent_fields(const Row& row) {
  Json absent = Json::object();
  const std::string status = row.status == Status::planned ? "needs a GPU" : std::string(name_of(row.status));
  if (row.grid == kUnknownGrid) absent["grid"] = "the registration has not set it";
  if (!row.resources) {
    for (const char* field : {"compiler", "code_hash", "registers", "cap_ignored", "spill_store_bytes",
                              "spill_load_bytes", "local_bytes", "static_shared_bytes"}) {
      absent[field] = "not compiled";
    }
  }
  if (row.resources && !row.spill_stores())
    absent["spill_store_bytes"] = absent["spill_load_bytes"] = "needs the source";
  if (!row.residency) {
    for (const char* field : {"blocks_per_sm", "limiter", "theoretical_occupancy"}) absent[field] = status;
  }
  if (!row.achieved_occupancy) {
    absent["achieved_occupancy"] = row.why_no_achieved_occupancy.empty() ? status : row.why_no_achieved_occupancy;
  }
  if (!row.time) absent["time_us"] = status;
  if (!row.rank) absent["rank"] = status;
  return absent;
}

Json encode(const Row& row) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(32);  // growing would copy every member
  json["block"] = row.block;
  json["grid"] = row.grid == kUnknownGrid ? Json() : Json(row.grid);
  json["maxrregcount"] = or_null(row.maxrregcount);
  json["min_blocks"] = or_null(row.min_blocks);
  json["mechanism"] = name_of(row.mechanism());
  json["parameters"] = encode_settings(row.parameters);
  json["compiler"] = member(row.resources, &Resources::compiler);
  json["flags"] = row.flags;
  json["code_hash"] = member(row.resources, &Resources::code_hash);
  json["status"] = name_of(row.status);
  json["reason"] = or_null(row.reason);
  if (row.rejection) json["rejection"] = encode_rejection(*row.rejection);
  json["registers"] = member(row.resources, &Resources::registers);
  json["cap_ignored"] = member(row.resources, &Resources::cap_ignored);
  json["spill_store_bytes"] = or_null(row.spill_stores());
  json["spill_load_bytes"] = or_null(row.spill_loads());
  json["local_bytes"] = member(row.resources, &Resources::local_bytes);
  json["static_shared_bytes"] = member(row.resources, &Resources::static_shared_bytes);
  json["dynamic_shared_bytes"] = row.dynamic_shared_bytes;
  json["blocks_per_sm"] = member(row.residency, &Residency::blocks_per_sm);
  json["limiter"] = member(row.residency, &Residency::limiter);
  json["theoretical_occupancy"] = member(row.residency, &Residency::occupancy);
  json["achieved_occupancy"] = or_null(row.achieved_occupancy);
  json["time_us"] = encode_timing(row.time);
  json["rank"] = or_null(row.rank);
  json["same_as"] = or_null(row.same_as);
  json["absent"] = absent_fields(row);
  return json;
}

/// Every key is present even with no verdict, so that a plan has the shape of a run.
Json encode_verdict(const Sweep& sweep) {
  const std::optional<Verdict>& verdict = sweep.verdict;
  Json json;
  json["best"] = member(verdict, &Verdict::best);
  json["fastest"] = member(verdict, &Verdict::fastest);
  json["speedup"] = verdict ? or_null(verdict->speedup) : Json();
  json["knee_occupancy"] = member(verdict, &Verdict::knee_occupancy);
  json["knee_tolerance"] = sweep.knee_tolerance;
  json["knee_is_lowest"] = member(verdict, &Verdict::knee_is_lowest);
  json["above_knee"] = verdict ? Json(name_of(verdict->above_knee)) : Json();
  json["borderline"] = member(verdict, &Verdict::borderline);
  if (sweep.search) json["from_sample"] = sweep.is_sample();
  json["occupancy_api_threads"] = or_null(sweep.occupancy_api_threads);
  json["occupancy_api_row"] = verdict ? or_null(verdict->occupancy_api_row) : Json();
  return json;
}

Json encode(const Conditions& conditions) {
  Json json;
  json["sm_clock_min_mhz"] = or_null(conditions.sm_clock_min_mhz);
  json["sm_clock_max_mhz"] = or_null(conditions.sm_clock_max_mhz);
  json["memory_clock_mhz"] = or_null(conditions.memory_clock_mhz);
  json["other_processes"] = or_null(conditions.other_processes);
  json["remeasured"] = conditions.remeasured;
  json["disturbed"] = conditions.disturbed;
  return json;
}

Json encode(const Origin& origin) {
  Json json;
  json["files"] = origin.files;
  json["project_flags"] = origin.project_flags;
  json["other_kernels"] = origin.other_kernels;
  // A list of pairs, since reading an object searches all earlier keys for each, and there may be very many.
  Json& hashes = json["kernel_hashes"] = Json::array();
  for (const auto& [code, kernel] : origin.kernel_hashes) hashes.push_back(Json::array({code, kernel}));
  return json;
}

Json encode(const Environment& environment) {
  Json json;
  json["gpu"] = or_null(environment.gpu);
  json["arch"] = or_null(environment.arch);
  json["sms"] = or_null(environment.sms);
  json["driver"] = or_null(environment.driver);
  json["toolkit"] = or_null(environment.toolkit);
  json["launchtune"] = or_null(environment.launchtune);
  return json;
}

/// Writes an object's members a line each, then its one long list an item at a time, so that no tree of the whole
/// run is ever built.
template <class Item, class Append>
void append_object(std::string& text, const std::string& indent, const Json& head, const std::string& list_key,
                   const std::vector<Item>& items, Append append_item) {
  text += "{\n";
  for (const auto& entry : head.items()) {
    text.append(indent).append(" \"").append(entry.key()).append("\": ").append(dump_line(entry.value())).append(",\n");
  }
  text += indent + " \"" + list_key + "\": [";
  for (const Item& item : items) {
    text.append(&item == items.data() ? "\n  " : ",\n  ").append(indent);
    append_item(item);
  }
  text += "\n" + indent + " ]\n" + indent + "}";
}

void append_sweep(std::string& text, const Sweep& sweep) {
  Json head;
  head["kernel"] = sweep.kernel;
  head["problem"] = encode_settings(sweep.problem);
  head["gpu_uuid"] = or_null(sweep.gpu_uuid);
  head["cache"] = sweep.cache;
  head["source_hash"] = sweep.source_hash;
  if (sweep.origin) head["origin"] = encode(*sweep.origin);
  if (const std::optional<Search>& search = sweep.search) {
    head["search"] = {{"strategy", search->strategy},
                      {"seed", search->seed},
                      {"budget", search->budget},
                      {"space", search->space},
                      {"evaluated", sweep.rows.size()}};
  }
  head["baseline"] = sweep.baseline;
  head["verdict"] = encode_verdict(sweep);
  if (sweep.audit) head["audit"] = encode_audit(*sweep.audit);
  add_explanation(head, sweep);
  add_bench_parts(head, sweep);
  head["conditions"] = sweep.conditions ? encode(*sweep.conditions) : Json();
  head["warnings"] = sweep.warnings;
  append_object(text, "  ", head, "configurations", sweep.rows,
                [&](const Row& row) { text += dump_line(encode(row)); });
}

}  // namespace

std::string to_json(const Sweep& sweep) {
  std::string text;
  text.reserve(sweep.rows.size() * kRoomForRow);
  append_sweep(text, sweep);
  return text;
}

std::string to_json(const Run& run) {
  Json head;
  head["format"] = kRunFormat;
  head["kind"] = name_of(run.kind);
  head["complete"] = run.complete;
  if (run.shard)
    head["shard"] = {
        {"number", run.shard->number}, {"count", run.shard->count}, {"suite_sweeps", run.shard->suite_sweeps}};
  head["started"] = run.started;
  head["commit"] = or_null(run.commit);
  head["environment"] = encode(run.environment);
  head["phases_s"] = run.phases_s;
  head["warnings"] = run.warnings;
  head["config"] = Json::parse(run.config_json);

  std::string text;
  text.reserve(count_rows(run) * kRoomForRow);
  append_object(text, "", head, "sweeps", run.sweeps, [&](const Sweep& sweep) { append_sweep(text, sweep); });
  text += '\n';
  return text;
}

}  // namespace launchtune
