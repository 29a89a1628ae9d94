#include "tune/screening.h"

#include <fmt/core.h>

#include <algorithm>

namespace launchtune {

void Screening::use_as_control(std::size_t row) {
  if (engine_.start_control(row, card_, past_) || past_.timed.empty()) return;
  past_.timed.clear();
  if (past_.card == card_ && std::ranges::count(past_.rebuilt, row) > 0) return;
  runner_.measured().warn(fmt::format(
      "This sweep was timed again from its start when the run was resumed, because {}.",
      past_.card == card_ ? "the GPU's speed had changed" : "the card or its driver had changed"));
}

void Screening::begin_with_baseline() {
  use_as_control(plan_.baseline());
  baseline_us_ = look_at(plan_.baseline());
}

bool Screening::recall_failure(std::size_t row) {
  // The baseline has just been checked, and what became of it stands.
  const auto failure = past_.failures.extract(row);
  if (!failure || row == plan_.measured_row(plan_.baseline())) return false;
  runner_.journal().check_code(plan_, row, failure.mapped().code_hash);
  runner_.fail(row, failure.mapped().status, failure.mapped().reason, failure.mapped().rejection);
  return true;
}

std::optional<double> Screening::recall_time(std::size_t row) {
  auto timed = past_.timed.extract(row);
  if (!timed || timed.mapped().samples.empty() || !has_control()) return std::nullopt;
  const FirstSample& first = timed.mapped().first;
  runner_.journal().check_code(plan_, row, first.code_hash);
  runner_.pass(row, first.blocks_per_sm);
  Trial& trial = race_.enter(first);
  trial.samples = std::move(timed.mapped().samples);
  return trial.samples[0].us;
}

std::optional<double> Screening::first_look(std::size_t row) {
  if (const std::optional<std::string> why = failures_.why_skip(row)) {
    runner_.fail(row, Status::not_measured, *why, std::nullopt);
    return std::nullopt;
  }
  const Row& planned = plan_.rows()[row];
  const CheckTiming timing{std::min(kLongLaunchUs, one_launch_.far_behind_us()),
                           one_launch_.needs_no_other_us(planned), sampler_.is_running()};
  const std::optional<Outcome> outcome = runner_.check(row, timing);
  if (!outcome) return std::nullopt;
  if (timing.is_isolated) sampler_.watch(row, outcome->span);

  const bool sampled = outcome->sample_us > 0 && has_control();
  if (!has_control()) use_as_control(row);
  const std::optional<double> us = sampled ? outcome->sample_us : engine_.time_once({row});
  if (!us) return std::nullopt;
  one_launch_.note(
      planned, *us,
      outcome->was_one_launch ? std::nullopt : std::optional(outcome->first_launch_us));

  const FirstSample first{row, planned.resources->code_hash, outcome->first_launch_us,
                          outcome->blocks_per_sm};
  runner_.journal().add_first_sample(first);
  engine_.record(race_.enter(first), *us);
  return us;
}

std::optional<double> Screening::look_at(std::size_t row) {
  // An earlier row with the baseline's code and launch stands for it in the plan.
  if (baseline_us_ && plan_.are_alike(row, plan_.baseline())) return baseline_us_;
  std::optional<double> us;
  if (!recall_failure(row) && !runner_.has_failed(row)) {
    us = recall_time(row);
    if (!us) us = first_look(row);
  }
  failures_.note(row, runner_.status_of(row));
  return runner_.has_failed(row) ? std::nullopt : us;
}

void Screening::screen(std::vector<std::size_t> rows, std::mt19937_64& random,
                       const std::function<void()>& after_each) {
  std::ranges::shuffle(rows, random);
  if (!has_control())
    std::stable_partition(rows.begin(), rows.end(),
                          [&](std::size_t row) { return row == past_.control; });
  for (const std::size_t row : rows) {
    const bool is_known = past_.timed.contains(row) || past_.failures.contains(row);
    if (!is_known && failures_.suspicion(row) > 0) {
      postponed_.push_back(row);
    } else {
      look_at(row);
    }
    after_each();
  }
  engine_.end_batch();
}

void Screening::finish() {
  // Each fault changes the rules, and the rows that are least likely to fault go first.
  while (!postponed_.empty()) {
    std::multimap<std::size_t, std::size_t> by_suspicion;
    for (const std::size_t row : std::exchange(postponed_, {}))
      by_suspicion.emplace(failures_.suspicion(row), row);
    bool has_faulted = false;
    for (const auto& [suspicion, row] : by_suspicion) {
      if (has_faulted) {
        postponed_.push_back(row);
        continue;
      }
      look_at(row);
      has_faulted =
          runner_.status_of(row) == Status::crashed || runner_.status_of(row) == Status::timed_out;
    }
  }
  engine_.end_batch();
  if (const std::optional<std::string> advice = failures_.advice())
    runner_.measured().warn(*advice);
}

}  // namespace launchtune
