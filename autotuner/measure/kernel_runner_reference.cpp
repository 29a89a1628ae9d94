// Where a runner's reference outputs come from, and what follows if they cannot be trusted.

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "measure/kernel_runner.h"
#include "results/analysis/rejections.h"

namespace launchtune {
namespace {

bool lacks_expected_file(const BufferSet& buffer_set) {
  return std::ranges::any_of(buffer_set.buffers, [](const Buffer& buffer) {
    return buffer.is_checked_output() && buffer.expected.path.empty();
  });
}

/// Extends the hash of the inputs from the buffers' contents to all else that the config gives the
/// kernel.
Outputs with_arguments(Outputs outputs, const BufferSet& buffer_set, const Launch& launch) {
  Hasher inputs;
  inputs.add(outputs.inputs);
  for (const Buffer& buffer : buffer_set.buffers)
    inputs.add(static_cast<std::int64_t>(buffer.scalar))
        .add(static_cast<std::int64_t>(buffer.check));
  for (const Bytes& bytes : launch.arguments) inputs.add(bytes.data);
  for (const Bytes& bytes : launch.symbols) inputs.add(bytes.data);
  for (const Setting& option : buffer_set.registration.options) inputs.add(option.text);
  outputs.inputs = inputs.finish();
  return outputs;
}

/// An output that differs from one worker to the next, as an address would, cannot show that a
/// later run is wrong.
void keep_steady(const Outputs& seen, std::optional<Outputs>& kept) {
  if (!kept) kept = seen;
  std::erase_if(kept->buffers, [&](const OutputDigest& digest) { return seen.contradict(digest); });
}

NoReference baseline_disagrees(const std::optional<Rejection>& rejection) {
  const bool is_known = rejection && rejection->cause != Cause::race;
  return NoReference{"the baseline disagrees with itself, so no output can be verified; " +
                     (is_known ? remedy_for(*rejection)
                               : "fix its race, or, if it only sums in varying order, raise "
                                 "`tolerance` or give `expected`")};
}

}  // namespace

bool KernelRunner::baseline_is_reference() const {
  return !plan_.reference_launch() && lacks_expected_file(buffer_set_);
}

/// No file gives the values of variables, so they are taken from the baseline unless that has
/// failed.
bool KernelRunner::needs_adoption() const {
  return lacks_expected_file(buffer_set_) ||
         (plan_.has_variables() && !has_failed(plan_.baseline()));
}

std::optional<Launch> KernelRunner::authority() const {
  return has_failed(plan_.baseline()) ? plan_.reference_launch()
                                      : plan_.launch_of(plan_.baseline());
}

void KernelRunner::reject(std::size_t row, const std::string& reason,
                          const std::optional<Rejection>& rejection) {
  const bool is_baseline = plan_.measured_row(row) == plan_.measured_row(plan_.baseline());
  if (is_baseline && has_reproduced_capture_) {
    note_failure(row, Status::wrong_result, "two runs of it disagree: " + reason);
    throw NoReference(
        "the baseline reproduced the captured launch only at first, so no output can be verified; "
        "run compute-sanitizer on the program, to find a race or a read outside its data");
  }
  if (!is_baseline || !baseline_is_reference())
    return note_failure(row, Status::wrong_result, reason, rejection);
  const Rejection cause = rejection.value_or(Rejection{Cause::race});
  note_failure(row, Status::wrong_result, "two runs of it disagree: " + reason, cause);
  throw baseline_disagrees(cause);
}

NoReference KernelRunner::baseline_failed() {
  const RowResult& baseline = measured_.result(plan_, plan_.baseline());
  const bool faulted =
      baseline.status == Status::crashed || baseline.status == Status::wrong_result;
  const bool accumulates =
      faulted && !plan_.facts().shipped &&
      runs_on_zeroed_outputs(*this, buffer_set_, plan_.launch_of(plan_.baseline()));
  if (const std::string likely = faulted && !accumulates ? plan_.likely_cause_of_fault() : "";
      !likely.empty())
    measured_.warn(fmt::format("The baseline failed: {}.", likely));
  return NoReference{fmt::format(
      "the baseline failed ({}), so no output can be verified; {}", why_failed(plan_.baseline()),
      accumulates ? "it runs when its `write` buffers start as zeros, so give each that it reads "
                    "`access: read_write` and `fill: 0`"
                  : "fix it, or give `expected`")};
}

void KernelRunner::adopt_reference() {
  const std::size_t baseline = plan_.baseline();
  const bool own = !plan_.reference_launch();
  std::string failure;
  try {
    const Launch launch = own ? plan_.launch_of(baseline) : *plan_.reference_launch();
    const Outcome outcome = adopt(launch);
    weaknesses_ = outcome.weaknesses;
    heap_.note(1, outcome.heap_taken);
    if (outcome.result == Outcome::Result::passed) {
      if (baseline_is_reference())
        keep_steady(with_arguments(outcome.outputs, buffer_set_, launch), measured_.outputs);
      return;
    }
    if (own) fail(baseline, outcome);
    failure = outcome.reason;
  } catch (const DeviceLost& lost) {
    if (own) fail(baseline, lost);
    failure = lost.what();
  }
  lose_device();
  if (!own)
    throw NoReference(
        fmt::format("the reference kernel failed ({}), so no output can be verified", failure));
  if (baseline_is_reference()) throw baseline_failed();
  opened();
}

/// An accumulator that is declared `write` also explains any doubt about the outputs, and better.
void KernelRunner::warn_of_reference() {
  const std::optional<Launch> launch = plan_.facts().shipped ? std::nullopt : authority();
  if (const auto accumulator =
          launch ? find_accumulator(*this, buffer_set_, *launch) : std::nullopt) {
    return measured_.warn(fmt::format(
        "The kernel reads {0} or adds to it, but a `write` buffer starts as poison and is not "
        "reset between timed launches. Give {0} `access: read_write` and a `fill`, such as 0.",
        printable(*accumulator)));
  }
  for (const std::string& weakness : weaknesses_) {
    measured_.warn(fmt::format("The output check is weak on the config's data: the {} {}.",
                               plan_.reference_launch() ? "reference kernel" : "baseline",
                               weakness));
  }
}

bool KernelRunner::establish_reference() {
  const bool passed = !has_failed(plan_.baseline()) && check(plan_.baseline());
  if (!passed && baseline_is_reference()) throw baseline_failed();
  if (!passed && plan_.kernel().capture) {
    throw NoReference(
        fmt::format("the baseline does not reproduce the captured launch ({}), so no output can be "
                    "verified; undo the change to the config or the source, or capture again",
                    why_failed(plan_.baseline())));
  }
  has_reproduced_capture_ = static_cast<bool>(plan_.kernel().capture);
  warn_of_reference();
  return passed;
}

}  // namespace launchtune
