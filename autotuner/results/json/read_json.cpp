#include <fmt/core.h>

#include <algorithm>

#include "results/json/json_parts.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

constexpr const char* kRemedy = "Give the run.json that `launchtune run` wrote, unedited, or its folder.";

Dim3 read_dim3(const Field& field) {
  const auto sizes = field.list<std::int64_t>();
  field.require(sizes.size() == 3, "three numbers");
  return {sizes[0], sizes[1], sizes[2]};
}

Settings read_settings(const Field& field) {
  field.require(field.json().is_object(), "an object");
  Settings settings;
  for (const auto& entry : field.json().items()) {
    const Json& value = entry.value();
    field.require(value.is_string() || value.is_number(), "numbers or text");
    if (value.is_string()) {
      settings.emplace_back(entry.key(), value.get<std::string>());
    } else if (value.is_number_integer()) {
      settings.emplace_back(entry.key(), value.get<std::int64_t>());
    } else {
      settings.emplace_back(entry.key(), value.get<double>());
    }
  }
  return settings;
}

Resources read_resources(const Field& row) {
  return {row["compiler"].as<std::string>(),
          row["code_hash"].as<std::string>(),
          row["registers"].as<int>(),
          row["cap_ignored"].as<bool>(),
          row["spill_store_bytes"].maybe<std::int64_t>().value_or(0),
          row["spill_load_bytes"].maybe<std::int64_t>().value_or(0),
          row["local_bytes"].as<std::int64_t>(),
          row["static_shared_bytes"].as<std::int64_t>()};
}

Row read_row(const Field& field) {
  Row row;
  row.block = read_dim3(field["block"]);
  row.grid = field["grid"].is_null() ? kUnknownGrid : read_dim3(field["grid"]);
  row.maxrregcount = field["maxrregcount"].maybe<int>();
  row.min_blocks = field["min_blocks"].maybe<int>();
  row.parameters = read_settings(field["parameters"]);
  row.flags = field["flags"].list<std::string>();
  row.dynamic_shared_bytes = field["dynamic_shared_bytes"].as<std::int64_t>();
  row.status = field["status"].named(Status::timed_out);
  row.reason = field["reason"].text_or_empty();
  row.rejection = read_rejection(field.optional("rejection"));
  if (!field["registers"].is_null()) row.resources = read_resources(field);
  if (!field["blocks_per_sm"].is_null()) {
    row.residency = {field["blocks_per_sm"].as<int>(), field["theoretical_occupancy"].as<double>(),
                     field["limiter"].list<std::string>()};
  }
  row.achieved_occupancy = field["achieved_occupancy"].maybe<double>();
  if (row.status == Status::ok && !row.achieved_occupancy) {
    row.why_no_achieved_occupancy = field["absent"]["achieved_occupancy"].as<std::string>();
  }
  if (!field["time_us"].is_null()) row.time = read_timing(field["time_us"]);
  row.rank = field["rank"].maybe<int>();
  row.same_as = field["same_as"].maybe<std::size_t>();

  const bool ok = row.status == Status::ok;
  field.require(ok == row.time.has_value() && ok == row.rank.has_value(), "timed and ranked if, and only if, it is ok");
  field.require(!ok || row.grid != kUnknownGrid, "a row with a grid");
  field.require((!ok && row.status != Status::planned) || (row.resources && row.residency),
                "a row with registers and resident blocks");
  return row;
}

Verdict read_verdict(const Field& field, const Sweep& sweep) {
  Verdict verdict;
  verdict.best = read_ok_index(field["best"], sweep);
  verdict.fastest = read_ok_index(field["fastest"], sweep);
  verdict.speedup = field["speedup"].maybe<double>();
  verdict.knee_occupancy = field["knee_occupancy"].as<double>();
  verdict.knee_is_lowest = field["knee_is_lowest"].as<bool>();
  verdict.above_knee = field["above_knee"].named(AboveKnee::nothing_higher);
  verdict.borderline = field["borderline"].as<bool>();
  if (!field["occupancy_api_row"].is_null()) verdict.occupancy_api_row = read_index(field["occupancy_api_row"], sweep);
  return verdict;
}

Conditions read_conditions(const Field& field) {
  return {field["sm_clock_min_mhz"].maybe<int>(), field["sm_clock_max_mhz"].maybe<int>(),
          field["memory_clock_mhz"].maybe<int>(), field["other_processes"].maybe<int>(),
          field["remeasured"].as<int>(),          field["disturbed"].as<bool>()};
}

Origin read_origin(const Field& field) {
  Origin origin;
  for (const auto& [path, hash] : read_settings(field["files"])) origin.files[path] = to_text(hash);
  origin.project_flags = field["project_flags"].list<std::string>();
  origin.other_kernels = field["other_kernels"].list<std::string>();
  for (const auto& pair : field["kernel_hashes"].each([](const Field& item) { return item.list<std::string>(); })) {
    field["kernel_hashes"].require(pair.size() == 2, "pairs of hashes");
    origin.kernel_hashes[pair[0]] = pair[1];
  }
  return origin;
}

Sweep read_sweep(const Field& field) {
  Sweep sweep;
  sweep.kernel = field["kernel"].as<std::string>();
  sweep.problem = read_settings(field["problem"]);
  sweep.gpu_uuid = field["gpu_uuid"].text_or_empty();
  sweep.cache = field["cache"].as<std::string>();
  sweep.source_hash = field["source_hash"].as<std::string>();
  if (const Field origin = field.optional("origin"); !origin.is_null()) sweep.origin = read_origin(origin);
  sweep.rows = field["configurations"].each(read_row);
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const std::optional<std::size_t> twin = sweep.rows[i].same_as;
    field["configurations"].require(!twin || (*twin < i && !sweep.rows[*twin].same_as),
                                    "rows whose same_as names an earlier, measured row");
  }
  if (const Field search = field.optional("search"); !search.is_null()) {
    sweep.search.emplace().strategy = search["strategy"].as<std::string>();
    sweep.search->seed = search["seed"].as<std::uint64_t>();
    sweep.search->budget = search["budget"].as<std::string>();
    sweep.search->space = search["space"].as<std::size_t>();
  }
  sweep.baseline = read_index(field["baseline"], sweep);
  if (!field["conditions"].is_null()) sweep.conditions = read_conditions(field["conditions"]);
  sweep.warnings = field["warnings"].list<std::string>();
  const Field verdict = field["verdict"];
  sweep.knee_tolerance = verdict["knee_tolerance"].as<double>();
  sweep.occupancy_api_threads = verdict["occupancy_api_threads"].maybe<int>();
  if (!verdict["best"].is_null()) sweep.verdict = read_verdict(verdict, sweep);
  sweep.audit = read_audit(field.optional("audit"), sweep);
  read_explanation(field, sweep);
  read_bench_parts(field, sweep);
  return sweep;
}

Run load_with(Run (*parse)(std::string_view, const Location&), const fs::path& path) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? path / "run.json" : path;
  constexpr std::size_t kLargest = std::size_t{2} << 30;
  return parse(read_input(file, {}, kLargest), Location::of_file(file));
}

Shard read_shard(const Field& field, std::size_t sweeps) {
  const auto number = [&](const char* key) { return static_cast<std::size_t>(field[key].as<int>()); };
  const Shard shard{number("number"), number("count"), number("suite_sweeps")};
  field.require(shard.number >= 1 && shard.number <= shard.count && shard.size() == sweeps,
                "a shard with as many sweeps as the file has");
  return shard;
}

}  // namespace

void check_nesting(std::string_view text) {
  constexpr int kDeepest = 100;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      if (++depth > kDeepest) throw Damaged(fmt::format("it is nested more than {} deep", kDeepest));
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
}

Run read_run(const Field& field) {
  Run run;
  run.kind = field["kind"].named(RunKind::bench);
  run.complete = field["complete"].as<bool>();
  run.started = field["started"].as<std::string>();
  run.commit = field["commit"].text_or_empty();
  run.config_json = field["config"].json().dump();
  const Field machine = field["environment"];
  run.environment = {machine["gpu"].text_or_empty(),        machine["arch"].text_or_empty(),
                     machine["driver"].text_or_empty(),     machine["toolkit"].text_or_empty(),
                     machine["launchtune"].text_or_empty(), machine["sms"].maybe<int>()};
  run.phases_s = field["phases_s"].numbers_by_name();
  run.warnings = field["warnings"].list<std::string>();
  run.sweeps = field["sweeps"].each(read_sweep);
  for (const Sweep& sweep : run.sweeps) {
    field["sweeps"].require(sweep.shipped.has_value() == (run.kind == RunKind::bench),
                            "sweeps that have `shipped` in a bench, and only there");
  }
  if (const Field shard = field.optional("shard"); !shard.is_null()) run.shard = read_shard(shard, run.sweeps.size());
  return run;
}

Run parse_run(std::string_view text, const Location& where) {
  try {
    check_nesting(text);
    const Json json = Json::parse(text);
    const Field top(json, "");
    const int format = top["format"].as<int>();
    if (format > kRunFormat) {
      throw InputError(where,
                       fmt::format("this run has format {}, and this launchtune reads up to {}", format, kRunFormat),
                       "Open it with the newer launchtune that wrote it.");
    }
    top["format"].require(format >= 1, "1 or more");
    return read_run(top);
  } catch (const Json::parse_error& error) {
    const auto line = 1 + std::ranges::count(text.substr(0, error.byte > 0 ? error.byte - 1 : 0), '\n');
    throw InputError(where.at(static_cast<int>(line)),
                     error.byte > text.size() ? "the file ends early: it was cut short" : "this is not valid JSON",
                     kRemedy);
  } catch (const Json::out_of_range&) {
    throw InputError(where, "a number in this file is too large", kRemedy);
  } catch (const Damaged& error) {
    throw InputError(where, fmt::format("this is not a launchtune run: {}", error.what()), kRemedy);
  }
}

std::optional<Sweep> parse_stored_sweep(std::string_view text) {
  try {
    check_nesting(text);
    const Json json = Json::parse(text, nullptr, false);
    return read_sweep(Field(json, ""));
  } catch (const Damaged&) {
    return std::nullopt;
  }
}

Run load_run(const fs::path& path) { return load_with(parse_run, path); }

Run load_outline(const fs::path& path) { return load_with(parse_outline, path); }

}  // namespace launchtune
