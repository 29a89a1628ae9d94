#include "results/json/values.h"
#include "results/report/formats.h"

namespace launchtune {
namespace {

/// Nothing for a row that was never evaluated.
const char* invalidity_of(Status status) {
  switch (status) {
    case Status::ok:
      return "correct";
    case Status::compile_error:
      return "compile";
    case Status::wrong_result:
      return "correctness";
    case Status::timed_out:
      return "timeout";
    case Status::unlaunchable:
    case Status::crashed:
      return "runtime";
    default:
      return nullptr;
  }
}

/// The block has Kernel Tuner's names. Whatever tells the run's sweeps apart is here too, since T4
/// has no other place.
Json configuration_of(const Run& run, const std::vector<IntegerAxis>& axes, const Sweep& sweep,
                      const Row& row) {
  Json json = encode_settings(row.configuration.parameters);
  const auto add = [&](std::string name, const Json& value) {
    while (json.contains(name) && json[name] != value) name.insert(0, "launchtune_");
    json[name] = value;
  };
  for (std::size_t axis = 0; axis < 3; ++axis)
    add(fmt::format("block_size_{}", "xyz"[axis]), row.configuration.block.at(axis));
  for (const IntegerAxis& axis : axes)
    add(axis.key, (row.configuration.*axis.value).value_or(axis.is_in_format_1 ? 0 : axis.unset));
  if (run.sweeps.size() == 1) return json;
  add("kernel", sweep.kernel);
  const Json problem = encode_settings(sweep.problem);
  for (const auto& entry : problem.items()) add(entry.key(), entry.value());
  return json;
}

Json result_of(const Run& run, const std::vector<IntegerAxis>& axes, const Sweep& sweep,
               const Row& row) {
  Json runtimes = Json::array();
  Json measurements = Json::array();
  const auto measured = [&](const char* name, const Json& value, const char* unit) {
    measurements.push_back({{"name", name}, {"value", value}, {"unit", unit}});
  };
  // Readers take a text in place of the time as a failure, and know these two.
  const char* failure =
      row.status == Status::compile_error ? "CompilationFailedConfig" : "RuntimeFailedConfig";
  measured("time", row.time ? Json(row.time->median / 1e3) : Json(failure), "ms");
  for (std::size_t i = 0; row.time && i < row.time->samples.size(); ++i)
    runtimes.push_back(row.time->samples[i] / 1e3);
  if (row.resources) measured("registers", row.resources->registers, "");
  if (row.residency) measured("theoretical_occupancy", row.residency->occupancy, "");
  if (row.achieved_occupancy) measured("achieved_occupancy", *row.achieved_occupancy, "");
  return {{"timestamp", run.started},
          {"configuration", configuration_of(run, axes, sweep, row)},
          {"times", {{"runtimes", runtimes}}},
          {"invalidity", invalidity_of(row.status)},
          {"correctness", row.status == Status::ok ? 1 : 0},
          {"measurements", measurements},
          {"objectives", {"time"}}};
}

}  // namespace

std::string to_t4(const Run& run) {
  const Json metadata{{"timeunit", "milliseconds"},
                      {"tuner", "launchtune " + run.environment.launchtune},
                      {"device", run.environment.gpu},
                      {"complete", run.complete}};
  std::string text =
      R"({"schema_version":"1.0.0","metadata":)" + dump_line(metadata) + R"(,"results":[)";
  const std::vector<IntegerAxis> axes = axes_of(run);
  for (const Sweep& sweep : run.sweeps) {
    for (const Row& row : sweep.rows) {
      if (invalidity_of(row.status) != nullptr)
        text += (text.ends_with('[') ? "\n" : ",\n") + dump_line(result_of(run, axes, sweep, row));
    }
  }
  return text + "\n]}\n";
}

}  // namespace launchtune
