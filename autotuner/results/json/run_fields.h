// The one table of run.json's fields, in the file's order. `io` is a FieldWriter or a FieldReader.
// docs/run-format.md says what each field means.
#pragma once

#include "results/json/validation.h"
#include "results/json/values.h"

namespace launchtune {

/// For each of a row's fields that is null, the reason.
Json absent_fields(const Row& row);

/// A run's format is later than kRunFormat.
struct NewerFormat {
  int format;
};

void fields(auto& io, Timing& time) {
  io.field("median", time.median);
  io.field("low", time.low);
  io.field("high", time.high);
  io.field("finalist", time.finalist);
  io.field("samples", time.samples);
}

void fields(auto& io, Tolerance& tolerance) {
  io.field("absolute", tolerance.absolute);
  io.field("relative", tolerance.relative);
}

void fields(auto& io, Rejection& rejection) {
  io.field("cause", rejection.cause);
  io.null_if_empty("output", rejection.output);
  if (rejection.cause == Cause::rounding) io.field("tolerance", rejection.tolerance);
}

void fields(auto& io, LaunchMode& mode) {
  io.field("cluster", mode.cluster);
  io.field("cooperative", mode.cooperative);
  io.field("grid_counts_clusters", mode.grid_counts_clusters);
}

/// Spills are null where they are not known, and then read as 0.
template <class Io>
void spill_field(Io& io, const char* key, Row& row, std::int64_t Resources::*bytes) {
  if constexpr (Io::kReads) {
    if (row.resources) io.if_set(key, (*row.resources).*bytes);
  } else {
    io.field(key, row.spill_stores() ? std::optional((*row.resources).*bytes) : std::nullopt);
  }
}

template <class Io>
void fields(Io& io, Row& row) {
  Configuration& configuration = row.configuration;
  io.field("block", configuration.block);
  io.null_if("grid", row.grid, kUnknownGrid);
  for (const IntegerAxis& axis : kIntegerAxes) {
    std::optional<int>& value = configuration.*axis.value;
    axis.is_in_format_1 ? io.field(axis.key, value) : io.if_set(axis.key, value);
  }
  io.derived("mechanism", [&] { return name_of(configuration.mechanism()); });
  io.field("parameters", configuration.parameters);
  io.if_set("launch", row.mode);

  io.group("registers", row.resources);
  io.member("compiler", row.resources, &Resources::compiler);
  io.field("flags", row.flags);
  io.member("code_hash", row.resources, &Resources::code_hash);
  io.field("status", row.status);
  io.null_if_empty("reason", row.reason);
  io.if_set("rejection", row.rejection);
  io.member("registers", row.resources, &Resources::registers);
  io.member("cap_ignored", row.resources, &Resources::cap_ignored);
  io.if_set("drops_setmaxnreg", row.drops_setmaxnreg);
  spill_field(io, "spill_store_bytes", row, &Resources::spill_store_bytes);
  spill_field(io, "spill_load_bytes", row, &Resources::spill_load_bytes);
  io.member("local_bytes", row.resources, &Resources::local_bytes);
  io.member("static_shared_bytes", row.resources, &Resources::static_shared_bytes);
  io.field("dynamic_shared_bytes", row.dynamic_shared_bytes);

  io.group("blocks_per_sm", row.residency);
  io.member("blocks_per_sm", row.residency, &Residency::blocks_per_sm);
  io.member("limiter", row.residency, &Residency::limiter);
  io.member("theoretical_occupancy", row.residency, &Residency::occupancy);
  io.field("achieved_occupancy", row.achieved_occupancy);
  io.field("time_us", row.time);
  io.field("rank", row.rank);
  io.field("same_as", row.same_as);
  io.derived("absent", [&] { return absent_fields(row); });

  if constexpr (Io::kReads) {
    configuration.over_bounds = configuration.maxrregcount && overrides_bounds(row.flags);
    if (row.status != Status::ok || row.achieved_occupancy) return;
    io.object("absent", [&](Io& absent) {
      absent.field("achieved_occupancy", row.why_no_achieved_occupancy);
    });
  }
}

void fields(auto& io, Step& step) {
  io.field("blocks_per_sm", step.blocks_per_sm);
  io.field("theoretical_occupancy", step.occupancy);
  io.field("achieved_occupancy", step.achieved_occupancy);
  io.field("dynamic_shared_bytes", step.dynamic_shared_bytes);
  io.field("status", step.state);
  io.null_if_empty("reason", step.reason);
  io.field("time_us", step.time);
}

void fields(auto& io, Ladder& ladder) {
  io.field("row", ladder.row);
  io.group("shape", ladder.verdict);
  io.member("shape", ladder.verdict, &LadderVerdict::shape);
  io.member("enough_step", ladder.verdict, &LadderVerdict::step);
  io.member("fastest_step", ladder.verdict, &LadderVerdict::fastest);
  io.member("borderline", ladder.verdict, &LadderVerdict::borderline);
  io.null_if_empty("note", ladder.note);
  io.field("carveout_percent", ladder.carveout_percent);
  io.field("unlimited_time_us", ladder.unlimited);
  io.field("steps", ladder.steps);
}

void fields(auto& io, Challenge& challenge) {
  io.field("ladder", challenge.step.ladder);
  io.field("step", challenge.step.step);
  io.field("won", challenge.won);
  io.field("step_time_us", challenge.step_time);
  io.field("row_time_us", challenge.row_time);
}

void fields(auto& io, Finding& finding) {
  io.field("cause", finding.cause);
  io.field("text", finding.text);
}

void fields(auto& io, Diagnosis& diagnosis) {
  io.field("row", diagnosis.row);
  io.group("step", diagnosis.step);
  io.member("ladder", diagnosis.step, &StepIndex::ladder);
  io.member("step", diagnosis.step, &StepIndex::step);
  io.field("findings", diagnosis.findings);
  io.field("counters", diagnosis.counters);
  io.field("requested", diagnosis.requested);
  io.null_if_empty("why_no_counters", diagnosis.why_no_counters);
}

void fields(auto& io, Timeline& timeline) {
  io.field("row", timeline.row);
  io.group("step", timeline.step);
  io.member("ladder", timeline.step, &StepIndex::ladder);
  io.member("step", timeline.step, &StepIndex::step);
  io.field("last_start_us", timeline.activity.last_start_us);
  io.field("end_us", timeline.activity.end_us);
  io.field("occupancy", timeline.activity.occupancy);
  io.field("busy_sms", timeline.activity.busy_sms);
  io.field("ipc", timeline.activity.ipc);
}

void fields(auto& io, AuditStep& step) {
  io.field("name", step.test);
  io.field("outcome", step.outcome);
  io.field("detail", step.detail);
}

void fields(auto& io, AuditedRow& audited) {
  io.field("row", audited.row);
  io.field("steps", audited.steps);
}

void fields(auto& io, Audit& audit) {
  std::optional<Strength>& strength = audit.strength;
  io.field("mode", audit.mode);
  io.group("strength", strength);
  io.derived("strength", [&] {
    return strength ? Json(strength->weakness.empty() ? "strong" : "weak") : Json();
  });
  if (strength) {
    io.field("values", strength->values);
    io.null_if_empty("weakness", strength->weakness);
    io.null_if_empty("remedy", strength->remedy);
  }
  io.field("rows", audit.rows);
}

void fields(auto& io, OutputDigest& digest) {
  io.field("name", digest.name);
  io.field("finite", digest.finite);
  io.signed_number("sum", digest.sum);
  io.signed_number("signed_sum", digest.signed_sum);
  io.field("allowance", digest.allowance);
}

void fields(auto& io, Outputs& outputs) {
  io.field("inputs", outputs.inputs);
  io.field("buffers", outputs.buffers);
}

void fields(auto& io, Sampling& sampling) {
  io.field("placements", sampling.placements);
  io.field("timer_step_us", sampling.timer_step_us);
  io.field("launches_per_sample", sampling.launches_per_sample);
}

void fields(auto& io, OccupancySources& sources) {
  io.field("pm_sampling", sources.pm_sampling);
  io.field("range_profiler", sources.range_profiler);
  io.field("largest_gap", sources.largest_gap);
  io.null_if_empty("why_no_sampling", sources.why_no_sampling);
}

void fields(auto& io, OtherCache& other) {
  io.field("cache", other.cache);
  io.field("best_time_us", other.best);
  io.field("baseline_time_us", other.baseline);
}

void fields(auto& io, Pairing& pairing) {
  io.null_if_empty("code", pairing.code);
  io.field("worker_ratios", pairing.worker_ratios);
  io.null_if_empty("why_not", pairing.why_not);
}

void fields(auto& io, BenchResult& shipped) {
  io.field("row", shipped.row);
  io.field("carveout_percent", shipped.carveout_percent);
  io.field("worker_medians_us", shipped.worker_us);
  io.if_set("code", shipped.code);
  io.if_set("pairings", shipped.pairings);
}

void fields(auto& io, Conditions& conditions) {
  io.field("sm_clock_min_mhz", conditions.sm_clock_min_mhz);
  io.field("sm_clock_max_mhz", conditions.sm_clock_max_mhz);
  io.field("memory_clock_mhz", conditions.memory_clock_mhz);
  io.field("other_processes", conditions.other_processes);
  io.field("remeasured", conditions.remeasured);
  io.field("disturbed", conditions.disturbed);
}

void fields(auto& io, Origin& origin) {
  io.field("files", origin.files);
  io.if_set("capped_files", origin.capped_files);
  io.if_set("patched_macros", origin.patched_macros);
  io.field("project_flags", origin.project_flags);
  io.field("other_kernels", origin.other_kernels);
  io.pairs("kernel_hashes", origin.kernel_hashes);
}

void search_fields(auto& io, Sweep& sweep) {
  io.field("strategy", sweep.search->strategy);
  io.field("seed", sweep.search->seed);
  io.field("budget", sweep.search->budget);
  io.field("space", sweep.search->space);
  io.derived("evaluated", [&] { return sweep.rows.size(); });
}

/// Every key is present even with no verdict, so that a plan has the shape of a run.
void verdict_fields(auto& io, Sweep& sweep) {
  std::optional<Verdict>& verdict = sweep.verdict;
  io.group("best", verdict);
  io.member("best", verdict, &Verdict::best);
  io.member("fastest", verdict, &Verdict::fastest);
  io.member("speedup", verdict, &Verdict::speedup);
  if (verdict) io.if_set("chosen_in_program", verdict->chosen_in_program);
  io.member("knee_occupancy", verdict, &Verdict::knee_occupancy);
  io.field("knee_tolerance", sweep.knee_tolerance);
  io.member("knee_is_lowest", verdict, &Verdict::knee_is_lowest);
  io.member("above_knee", verdict, &Verdict::above_knee);
  io.member("borderline", verdict, &Verdict::borderline);
  if (sweep.search) io.derived("from_sample", [&] { return sweep.is_sample(); });
  io.field("occupancy_api_threads", sweep.occupancy_api_threads);
  io.member("occupancy_api_row", verdict, &Verdict::occupancy_api_row);
}

void fields(auto& io, Sweep& sweep) {
  io.field("kernel", sweep.kernel);
  io.field("problem", sweep.problem);
  io.null_if_empty("gpu_uuid", sweep.gpu_uuid);
  io.field("cache", sweep.cache);
  io.field("source_hash", sweep.source_hash);
  io.if_set("origin", sweep.origin);
  io.group("search", sweep.search);
  if (sweep.search) io.object("search", [&](auto& inner) { search_fields(inner, sweep); });
  io.field("baseline", sweep.baseline);
  io.object("verdict", [&](auto& inner) { verdict_fields(inner, sweep); });
  io.if_set("why_one_block", sweep.why_one_block);
  io.if_set("audit", sweep.audit);
  io.if_set("bytes", sweep.bytes);
  io.if_set("operations", sweep.operations);
  io.if_set("empty_launch_us", sweep.empty_launch_us);
  io.if_set("sampling", sweep.sampling);
  io.if_set("other_caches", sweep.other_caches);
  io.if_set("occupancy_sources", sweep.occupancy_sources);
  io.null_if_empty("ladder", sweep.ladders);
  io.if_set("challenge", sweep.challenge);
  io.if_set("diagnosis", sweep.diagnoses);
  io.if_set("timelines", sweep.timelines);
  io.if_set("why_no_timeline", sweep.why_no_timeline);
  io.if_set("regression_threshold", sweep.regression_threshold);
  io.if_set("outputs", sweep.outputs);
  io.if_set("shipped", sweep.shipped);
  io.field("conditions", sweep.conditions);
  io.field("warnings", sweep.warnings);
  io.long_list("configurations", sweep.rows);
}

void fields(auto& io, GpuLimits& limits) {
  io.field("major", limits.major);
  io.field("minor", limits.minor);
  io.field("threads_per_sm", limits.threads_per_sm);
  io.field("shared_per_sm", limits.shared_per_sm);
  io.field("shared_per_block", limits.shared_per_block);
  io.field("reserved_shared_per_block", limits.reserved_shared_per_block);
}

void fields(auto& io, Environment& environment) {
  io.null_if_empty("gpu", environment.gpu);
  io.null_if_empty("arch", environment.arch);
  io.field("sms", environment.sms);
  io.if_set("limits", environment.limits);
  io.null_if_empty("driver", environment.driver);
  io.null_if_empty("toolkit", environment.toolkit);
  io.null_if_empty("launchtune", environment.launchtune);
}

void fields(auto& io, Shard& shard) {
  io.field("number", shard.number);
  io.field("count", shard.count);
  io.field("suite_sweeps", shard.suite_sweeps);
}

void fields(auto& io, Run& run) {
  int format = kRunFormat;
  io.field("format", format);
  if (format > kRunFormat) throw NewerFormat{format};
  expect(format >= 1, "format", "1 or more");

  io.field("kind", run.kind);
  io.field("complete", run.complete);
  io.if_set("shard", run.shard);
  io.field("started", run.started);
  io.null_if_empty("commit", run.commit);
  io.field("environment", run.environment);
  io.field("phases_s", run.phases_s);
  io.field("warnings", run.warnings);
  io.verbatim("config", run.config_json);
  io.long_list("sweeps", run.sweeps);
}

}  // namespace launchtune
