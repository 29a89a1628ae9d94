#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "record/run_json.h"

namespace launchtune {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kRemedy = "Give the run.json that `launchtune run` wrote, unedited, or its folder.";

/// Valid JSON that is not a valid run.
struct Damaged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A value with the path that leads to it, so that a fault can be named.
class Field {
 public:
  Field(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  Field operator[](const char* key) const {
    require(json_.is_object() && json_.contains(key), fmt::format("an object with the key \"{}\"", key));
    return {json_.at(key), path_.empty() ? key : path_ + "." + key};
  }

  [[nodiscard]] bool is_null() const { return json_.is_null(); }
  [[nodiscard]] const Json& json() const { return json_; }

  void require(bool holds, std::string_view expected) const {
    if (!holds) throw Damaged(fmt::format("{} should be {}", path_.empty() ? "the top level" : path_, expected));
  }

  /// Every number in a run is a count, a size, a time or a fraction, so none is negative.
  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (std::is_same_v<T, bool>) {
      require(json_.is_boolean(), "true or false");
    } else if constexpr (std::is_same_v<T, std::string>) {
      require(json_.is_string(), "text");
    } else if constexpr (std::is_floating_point_v<T>) {
      require(json_.is_number() && json_.get<double>() >= 0, "a number that is not negative");
    } else {
      require(json_.is_number_unsigned() &&
                  json_.get<std::uint64_t>() <= static_cast<std::uint64_t>(std::numeric_limits<T>::max()),
              "a whole number that is not negative");
    }
    return json_.get<T>();
  }

  template <class T>
  [[nodiscard]] std::optional<T> maybe() const {
    return is_null() ? std::nullopt : std::optional<T>(as<T>());
  }

  [[nodiscard]] std::string text_or_empty() const { return maybe<std::string>().value_or(""); }

  template <class Read>
  [[nodiscard]] auto each(Read read) const {
    require(json_.is_array(), "a list");
    std::vector<decltype(read(*this))> items;
    items.reserve(json_.size());
    for (std::size_t i = 0; i < json_.size(); ++i)
      items.push_back(read(Field(json_[i], fmt::format("{}[{}]", path_, i))));
    return items;
  }

  template <class T>
  [[nodiscard]] std::vector<T> list() const {
    return each([](const Field& item) { return item.as<T>(); });
  }

  template <class Enum>
  [[nodiscard]] Enum named(Enum last) const {
    const auto name = as<std::string>();
    for (int i = 0; i <= static_cast<int>(last); ++i) {
      if (name_of(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
    }
    throw Damaged(fmt::format("{} has the unknown value {}", path_, quote(name)));
  }

 private:
  const Json& json_;
  std::string path_;
};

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
          row["spill_store_bytes"].as<std::int64_t>(),
          row["spill_load_bytes"].as<std::int64_t>(),
          row["local_bytes"].as<std::int64_t>(),
          row["static_shared_bytes"].as<std::int64_t>()};
}

Timing read_timing(const Field& time) {
  Timing timing{time["median"].as<double>(), time["low"].as<double>(), time["high"].as<double>(),
                time["finalist"].as<bool>(), time["samples"].list<double>()};
  time.require(timing.median > 0 && timing.low <= timing.median && timing.median <= timing.high,
               "a positive median between its bounds");
  return timing;
}

Row read_row(const Field& field) {
  Row row;
  row.block = read_dim3(field["block"]);
  row.grid = read_dim3(field["grid"]);
  row.maxrregcount = field["maxrregcount"].maybe<int>();
  row.parameters = read_settings(field["parameters"]);
  row.flags = field["flags"].list<std::string>();
  row.dynamic_shared_bytes = field["dynamic_shared_bytes"].as<std::int64_t>();
  row.status = field["status"].named(Status::timed_out);
  row.reason = field["reason"].text_or_empty();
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
  field.require((!ok && row.status != Status::planned) || (row.resources && row.residency),
                "a row with registers and resident blocks");
  return row;
}

std::size_t read_index(const Field& field, const Sweep& sweep) {
  const auto index = field.as<std::size_t>();
  field.require(index < sweep.rows.size(), "the index of a row");
  return index;
}

Verdict read_verdict(const Field& field, const Sweep& sweep) {
  const auto timed_row = [&](const char* key) {
    const std::size_t index = read_index(field[key], sweep);
    field[key].require(sweep.rows[index].status == Status::ok, "the index of an ok row");
    return index;
  };
  Verdict verdict;
  verdict.best = timed_row("best");
  verdict.fastest = timed_row("fastest");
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

Sweep read_sweep(const Field& field) {
  Sweep sweep;
  sweep.kernel = field["kernel"].as<std::string>();
  sweep.problem = read_settings(field["problem"]);
  sweep.gpu_uuid = field["gpu_uuid"].text_or_empty();
  sweep.cache = field["cache"].as<std::string>();
  sweep.source_hash = field["source_hash"].as<std::string>();
  sweep.rows = field["configurations"].each(read_row);
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const std::optional<std::size_t> twin = sweep.rows[i].same_as;
    field["configurations"].require(!twin || (*twin < i && !sweep.rows[*twin].same_as),
                                    "rows whose same_as names an earlier, measured row");
  }
  sweep.baseline = read_index(field["baseline"], sweep);
  if (!field["conditions"].is_null()) sweep.conditions = read_conditions(field["conditions"]);
  sweep.warnings = field["warnings"].list<std::string>();
  const Field verdict = field["verdict"];
  sweep.knee_tolerance = verdict["knee_tolerance"].as<double>();
  sweep.occupancy_api_threads = verdict["occupancy_api_threads"].maybe<int>();
  if (!verdict["best"].is_null()) sweep.verdict = read_verdict(verdict, sweep);
  return sweep;
}

Run read_run(const Field& field) {
  Run run;
  run.kind = field["kind"].named(RunKind::plan);
  run.complete = field["complete"].as<bool>();
  run.started = field["started"].as<std::string>();
  run.commit = field["commit"].text_or_empty();
  run.config_json = field["config"].json().dump();
  const Field machine = field["environment"];
  run.environment = {machine["gpu"].text_or_empty(),        machine["arch"].text_or_empty(),
                     machine["driver"].text_or_empty(),     machine["toolkit"].text_or_empty(),
                     machine["launchtune"].text_or_empty(), machine["sms"].maybe<int>()};
  const Field phases = field["phases_s"];
  phases.require(phases.json().is_object(), "an object");
  for (const auto& phase : phases.json().items()) run.phases_s[phase.key()] = phases[phase.key().c_str()].as<double>();
  run.warnings = field["warnings"].list<std::string>();
  run.sweeps = field["sweeps"].each(read_sweep);
  return run;
}

/// Copying and printing JSON recurse, so absurd nesting is refused before a tree is built.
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

}  // namespace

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

Run load_run(const fs::path& path) {
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? path / "run.json" : path;
  constexpr std::size_t kLargest = std::size_t{2} << 30;
  return parse_run(read_input(file, {}, kLargest), Location::of_file(file));
}

}  // namespace launchtune
