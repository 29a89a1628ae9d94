#include "measure/measurements.h"

#include "results/analysis/diagnosis.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"

namespace launchtune {
namespace {

/// The baseline runs before its twins are known, so their result stays under its index.
std::size_t result_key(const SweepPlan& plan, std::size_t row) {
  const std::size_t measured = plan.measured_row(row);
  return measured == plan.measured_row(plan.baseline()) ? plan.baseline() : measured;
}

void add_result(const RowResult& result, const GpuLimits& gpu, Row& row) {
  row.status = result.status;
  row.reason = result.reason;
  row.rejection = result.rejection;
  row.time = result.time;
  row.why_no_achieved_occupancy = result.why_no_achieved_occupancy;
  if (result.status == Status::unlaunchable) {
    row.residency.reset();
  } else if (result.blocks_per_sm) {
    row.residency->blocks_per_sm = *result.blocks_per_sm;
    row.residency->occupancy = occupancy_of(gpu, row.configuration.block, *result.blocks_per_sm);
  }
}

void add_readings(const Measurements& measured, Sweep& sweep) {
  OccupancySources sources{.largest_gap = measured.largest_gap,
                           .why_no_sampling = measured.why_no_sampling};
  const auto count = [&](const OccupancyReading& reading) {
    ++(reading.is_sampled ? sources.pm_sampling : sources.range_profiler);
  };
  std::vector<bool> is_sampled(sweep.rows.size());
  for (const OccupancyReading& reading : measured.readings) {
    Row& row = sweep.rows[sweep.measured_row(reading.row)];
    if (reading.step || row.status != Status::ok) continue;
    if (!row.achieved_occupancy) count(reading);
    row.achieved_occupancy = reading.occupancy;
    is_sampled[sweep.measured_row(reading.row)] = reading.is_sampled;
  }
  for (Row& row : sweep.rows) {
    if (row.same_as) row.achieved_occupancy = sweep.rows[*row.same_as].achieved_occupancy;
  }
  for (const OccupancyReading& reading : measured.readings) {
    if (!reading.step) continue;
    count(reading);
    confirm_step(sweep, *reading.step, reading.occupancy,
                 reading.is_sampled == is_sampled[sweep.measured_row(reading.row)]);
  }
  if (sources.pm_sampling + sources.range_profiler > 0) sweep.occupancy_sources = sources;
}

void explain_missing_times(const std::string& why, Sweep& sweep) {
  for (Row& row : sweep.rows) {
    if (row.status != Status::planned && row.status != Status::not_measured) continue;
    row.status = Status::not_measured;
    if (row.reason.empty()) row.reason = why;
  }
}

void explain_missing_counters(const std::string& why, Sweep& sweep) {
  for (Row& row : sweep.rows) {
    const bool lacks_it = row.status == Status::ok && !row.achieved_occupancy;
    if (lacks_it && row.why_no_achieved_occupancy.empty()) row.why_no_achieved_occupancy = why;
  }
  for (Ladder& ladder : sweep.ladders) {
    for (Step& step : ladder.steps) {
      if (step.state == StepState::unconfirmed && step.reason.empty()) step.reason = why;
    }
  }
}

/// Without counters, the rules that need none still apply.
void add_findings(const std::string& why_no_counters, int sms, Sweep& sweep) {
  if (sweep.diagnoses.empty()) sweep.diagnoses = choose_subjects(sweep);
  for (Diagnosis& each : sweep.diagnoses) {
    if (each.counters.empty() && each.why_no_counters.empty())
      each.why_no_counters = why_no_counters;
  }
  diagnose(sweep, sms);
}

}  // namespace

Measurements::Measurements(const SweepPlan& plan, const Sweep& timed)
    : gpu_uuid(timed.gpu_uuid),
      conditions(timed.conditions),
      outputs(timed.outputs),
      audit(timed.audit),
      ladders(timed.ladders),
      challenge(timed.challenge),
      empty_launch_us(timed.empty_launch_us),
      sampling(timed.sampling),
      other_caches(timed.other_caches),
      timelines(timed.timelines),
      why_no_timeline(timed.why_no_timeline),
      warnings(timed.warnings) {
  for (std::size_t i = 0; i < timed.rows.size(); ++i) {
    const Row& row = timed.rows[i];
    if (row.same_as) continue;
    RowResult& own = edit_result(plan, i) = {row.status, row.reason, row.rejection};
    own.time = row.time;
    if (row.residency) own.blocks_per_sm = row.residency->blocks_per_sm;
  }
}

const RowResult& Measurements::result(const SweepPlan& plan, std::size_t row) const {
  static const RowResult kNotRun;
  const auto found = results_.find(result_key(plan, row));
  return found != results_.end() ? found->second : kNotRun;
}

RowResult& Measurements::edit_result(const SweepPlan& plan, std::size_t row) {
  return results_[result_key(plan, row)];
}

void Measurements::withdraw(const std::string& why) {
  for (auto& [row, result] : results_) {
    if (result.status == Status::ok) result.status = Status::planned;
    result.time.reset();
  }
  ladders.clear();
  readings.clear();
  challenge.reset();
  empty_launch_us.reset();
  other_caches.clear();
  timelines.clear();
  if (audit) audit = Audit{audit->mode};
  why_not_measured = why;
}

Sweep build_sweep(const SweepPlan& plan, const Measurements& measured) {
  const MeasureSpec& spec = plan.kernel().measure;
  const PlanFacts& facts = plan.facts();
  Sweep sweep{.kernel = plan.kernel().name,
              .problem = plan.space().problem,
              .gpu_uuid = measured.gpu_uuid,
              .cache = std::string(name_of(spec.cache)),
              .source_hash = facts.source_hash,
              .knee_tolerance = spec.knee_tolerance,
              .baseline = plan.baseline(),
              .occupancy_api_threads = facts.occupancy_api_threads,
              .rows = plan.rows(),
              .conditions = measured.conditions,
              .warnings = facts.warnings,
              .bytes = facts.bytes,
              .operations = facts.operations,
              .empty_launch_us = measured.empty_launch_us,
              .ladders = measured.ladders,
              .challenge = measured.challenge,
              .diagnoses = measured.diagnoses,
              .origin = facts.origin,
              .regression_threshold = spec.regression_threshold,
              .outputs = measured.outputs,
              .shipped = facts.shipped,
              .search = facts.search,
              .audit = measured.audit,
              .sampling = measured.sampling,
              .other_caches = measured.other_caches,
              .why_one_block = facts.why_one_block,
              .timelines = measured.timelines,
              .why_no_timeline = measured.why_no_timeline};
  for (const std::string& warning : measured.warnings) add_warning(sweep.warnings, warning);
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    if (sweep.rows[i].status == Status::planned)
      add_result(measured.result(plan, i), plan.gpu(), sweep.rows[i]);
  }
  add_readings(measured, sweep);
  if (measured.why_not_measured) explain_missing_times(*measured.why_not_measured, sweep);
  if (measured.why_no_counters) explain_missing_counters(*measured.why_no_counters, sweep);

  judge(sweep);
  if (measured.was_stopped && sweep.verdict && !sweep.rows[sweep.verdict->best].time->finalist)
    sweep.verdict.reset();
  judge_ladders(sweep);
  if (sweep.shipped) {
    sweep.shipped->worker_us = measured.worker_us;
    sweep.shipped->code = measured.code;
    sweep.shipped->pairings = measured.pairings;
    sweep.verdict.reset();  // one configuration has no knee
  }
  if (sweep.verdict && spec.diagnosis && measured.why_no_counters)
    add_findings(*measured.why_no_counters, plan.gpu().sms, sweep);
  return sweep;
}

}  // namespace launchtune
