#include "results/json/validation.h"

#include <algorithm>
#include <set>

namespace launchtune {
namespace {

void expect_row(const Sweep& sweep, std::size_t row, const char* path) {
  expect(row < sweep.rows.size(), path, "the index of a row");
}

void expect_ok_row(const Sweep& sweep, std::size_t row, const char* path) {
  expect(row < sweep.rows.size() && sweep.rows[row].status == Status::ok, path,
         "the index of an ok row");
}

void expect_timed_step(const Ladder& ladder, std::size_t step, const char* path) {
  expect(step < ladder.steps.size() && ladder.steps[step].time, path, "the index of a timed step");
}

void expect_step(const Sweep& sweep, StepIndex index, const char* path) {
  expect(index.ladder < sweep.ladders.size(), path, "of a ladder that the sweep has");
  expect_timed_step(sweep.ladders[index.ladder], index.step, path);
}

void validate_timeline(const Sweep& sweep, const Timeline& timeline) {
  expect_row(sweep, timeline.row, "timelines.row");
  if (timeline.step) expect_step(sweep, *timeline.step, "timelines.step");
  const Activity& seen = timeline.activity;
  expect(!seen.end_us.empty() && seen.end_us[0] > 0 && std::ranges::is_sorted(seen.end_us),
         "timelines.end_us", "positive times in their order");
  for (const std::vector<double>* values : {&seen.occupancy, &seen.busy_sms, &seen.ipc}) {
    expect(values->size() == seen.end_us.size() && std::ranges::min(*values) >= 0, "timelines",
           "lists as long as end_us, with no negative value");
  }
}

void validate_explanation(const Sweep& sweep) {
  expect(sweep.verdict || (sweep.ladders.empty() && sweep.diagnoses.empty()), "",
         "a sweep with a verdict, since it has a ladder or a diagnosis");
  for (const Ladder& ladder : sweep.ladders) expect_ok_row(sweep, ladder.row, "ladder.row");
  if (sweep.challenge) expect_step(sweep, sweep.challenge->step, "challenge.step");
  for (const Diagnosis& diagnosis : sweep.diagnoses) {
    expect_ok_row(sweep, diagnosis.row, "diagnosis.row");
    if (diagnosis.step) expect_step(sweep, *diagnosis.step, "diagnosis.step");
  }
  for (const Timeline& timeline : sweep.timelines) validate_timeline(sweep, timeline);
}

void validate_bench(const Sweep& sweep, const BenchResult& shipped) {
  expect_row(sweep, shipped.row, "shipped.row");
  const bool enough =
      shipped.worker_us.size() >= kFewestWorkers && std::ranges::min(shipped.worker_us) > 0;
  expect(enough || !sweep.rows[shipped.row].time, "shipped.worker_medians_us",
         "three or more positive times");
  // It becomes a file's name.
  expect(shipped.code.find_first_not_of("0123456789abcdef") == std::string::npos, "shipped.code",
         "hexadecimal digits");
  for (const Pairing& pairing : shipped.pairings) {
    const std::vector<double>& ratios = pairing.worker_ratios;
    expect(ratios.empty() || (ratios.size() >= kFewestWorkers && std::ranges::min(ratios) > 0),
           "shipped.pairings.worker_ratios", "empty, or three or more positive ratios");
  }
}

}  // namespace

void validate(const Timing& time) {
  expect(time.median > 0 && time.low <= time.median && time.median <= time.high, "",
         "a positive median between its bounds");
}

void validate(const Row& row) {
  const bool ok = row.status == Status::ok;
  expect(ok == row.time.has_value() && ok == row.rank.has_value(), "",
         "timed and ranked if, and only if, it is ok");
  expect(!ok || row.grid != kUnknownGrid, "", "a row with a grid");
  expect((!ok && row.status != Status::planned) || (row.resources && row.residency), "",
         "a row with registers and resident blocks");
}

void validate(const Step& step) {
  expect(step.time.has_value() != (step.state == StepState::failed), "", "timed unless it failed");
}

void validate(const Ladder& ladder) {
  expect(ladder.steps.empty() || ladder.carveout_percent, "",
         "a ladder whose steps have a carve-out");
  if (!ladder.verdict) return;
  expect_timed_step(ladder, ladder.verdict->step, "enough_step");
  expect_timed_step(ladder, ladder.verdict->fastest, "fastest_step");
  expect(ladder.steps.back().counts() && std::ranges::count_if(ladder.steps, &Step::counts) > 1, "",
         "a ladder whose shape rests on its last step and another");
}

void validate(const Sweep& sweep) {
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const std::optional<std::size_t> twin = sweep.rows[i].same_as;
    expect(!twin || (*twin < i && !sweep.rows[*twin].same_as), "configurations",
           "rows whose same_as names an earlier, measured row");
  }
  expect_row(sweep, sweep.baseline, "baseline");
  if (const std::optional<Verdict>& verdict = sweep.verdict) {
    expect_ok_row(sweep, verdict->best, "verdict.best");
    expect_ok_row(sweep, verdict->fastest, "verdict.fastest");
    if (verdict->occupancy_api_row)
      expect_row(sweep, *verdict->occupancy_api_row, "verdict.occupancy_api_row");
  }
  if (sweep.audit) {
    for (const AuditedRow& audited : sweep.audit->rows)
      expect_row(sweep, audited.row, "audit.rows.row");
  }
  expect(sweep.regression_threshold.value_or(0) <= kLargestThreshold, "regression_threshold",
         "a fraction that a config can set, at most 100");
  validate_explanation(sweep);
  if (sweep.shipped) validate_bench(sweep, *sweep.shipped);
}

void validate(const Run& run) {
  std::set<std::pair<std::string, Settings>> seen;
  for (const Sweep& sweep : run.sweeps) {
    expect(seen.emplace(sweep.kernel, sorted(sweep.problem)).second, "sweeps",
           "sweeps that differ in their kernel or their problem");
    expect(sweep.shipped.has_value() == (run.kind == RunKind::bench), "sweeps",
           "sweeps that have `shipped` in a bench, and only there");
  }
  if (!run.shard) return;
  constexpr std::size_t kMostShards = 1U << 31;
  const Shard& shard = *run.shard;
  expect(shard.number >= 1 && shard.number <= shard.count &&
             std::max(shard.count, shard.suite_sweeps) < kMostShards &&
             shard.size() == run.sweeps.size(),
         "shard", "a shard with as many sweeps as the file has");
}

}  // namespace launchtune
