// The parts of run.json that comparisons rest on.

#include <algorithm>

#include "results/json/json_parts.h"

namespace launchtune {
namespace {

Json encode_outputs(const Outputs& outputs) {
  Json json;
  json["inputs"] = outputs.inputs;
  Json& buffers = json["buffers"] = Json::array();
  for (const OutputDigest& digest : outputs.buffers) {
    buffers.push_back({{"name", digest.name},
                       {"finite", digest.finite},
                       {"sum", digest.sum},
                       {"signed_sum", digest.signed_sum},
                       {"allowance", digest.allowance}});
  }
  return json;
}

OutputDigest read_digest(const Field& field) {
  OutputDigest digest{field["name"].as<std::string>()};
  digest.finite = field["finite"].as<std::uint64_t>();
  digest.sum = field["sum"].any_number();
  digest.signed_sum = field["signed_sum"].any_number();
  digest.allowance = field["allowance"].as<double>();
  return digest;
}

BenchResult read_bench_result(const Field& field, const Sweep& sweep) {
  BenchResult retiming{read_index(field["row"], sweep), field["carveout_percent"].maybe<int>()};
  retiming.worker_us = field["worker_medians_us"].list<double>();
  const bool enough = retiming.worker_us.size() >= kFewestWorkers && std::ranges::min(retiming.worker_us) > 0;
  field["worker_medians_us"].require(enough || !sweep.rows[retiming.row].time, "three or more positive times");
  return retiming;
}

}  // namespace

void add_bench_parts(Json& json, const Sweep& sweep) {
  if (sweep.regression_threshold) json["regression_threshold"] = *sweep.regression_threshold;
  if (sweep.outputs) json["outputs"] = encode_outputs(*sweep.outputs);
  if (!sweep.shipped) return;
  json["shipped"] = {{"row", sweep.shipped->row},
                     {"carveout_percent", or_null(sweep.shipped->carveout_percent)},
                     {"worker_medians_us", sweep.shipped->worker_us}};
}

void read_bench_parts(const Field& field, Sweep& sweep) {
  sweep.regression_threshold = field.optional("regression_threshold").maybe<double>();
  if (const Field outputs = field.optional("outputs"); !outputs.is_null()) {
    sweep.outputs.emplace().inputs = outputs["inputs"].as<std::string>();
    sweep.outputs->buffers = outputs["buffers"].each(read_digest);
  }
  if (const Field shipped = field.optional("shipped"); !shipped.is_null())
    sweep.shipped = read_bench_result(shipped, sweep);
}

}  // namespace launchtune
