#include "measure/kernel_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "measure/timer_step.h"
#include "results/analysis/clearance.h"
#include "results/analysis/rejections.h"

namespace launchtune {
namespace {

constexpr int kMostWorkersForAddresses = 5;

// What the worker's own kernels cost on an H100. They only weigh the ladder against the sweep, and
// are never reported.
constexpr double kFlushUs = 70;

/// Each buffer is reset and then compared, which moves it about four times.
double cost_of_comparing(const BufferSet& buffer_set) {
  constexpr double kBytesPerUs = 2.5e6;
  double us = 150;
  for (const Buffer& buffer : buffer_set.buffers)
    us += 4 * static_cast<double>(buffer.bytes()) / kBytesPerUs;
  return us;
}

std::uint64_t movable_bytes(const BufferSet& buffer_set) {
  std::uint64_t bytes = 0;
  for (const Buffer& buffer : buffer_set.buffers) bytes += buffer.is_symbol ? 0 : buffer.bytes();
  return bytes;
}

}  // namespace

void KernelRunner::lose_device(bool may_still_run) {
  may_still_run ? worker_.discard() : worker_.replace();
  open_ = adopted_ = false;
  heap_.start_afresh();
}

void KernelRunner::release() {
  lose_device(true);
  worker_.go_alone();
}

void KernelRunner::fail(std::size_t row, Status status, const std::string& reason,
                        const std::optional<Rejection>& rejection) {
  RowResult& result = measured_.edit_result(plan_, row);
  result.status = status;
  result.reason = reason;
  result.rejection = rejection;
  result.time.reset();
}

std::string KernelRunner::why_failed(std::size_t row) const {
  const Row& planned = plan_.rows()[row];
  return planned.status != Status::planned ? planned.reason : measured_.result(plan_, row).reason;
}

void KernelRunner::pass(std::size_t row, int blocks_per_sm) {
  measured_.edit_result(plan_, row).blocks_per_sm = blocks_per_sm;
}

void KernelRunner::use(BufferSet buffer_set) {
  buffer_set_ = std::move(buffer_set);
  open_ = adopted_ = false;
}

void KernelRunner::note_failure(std::size_t row, Status status, const std::string& reason,
                                const std::optional<Rejection>& rejection) {
  fail(row, status, reason, rejection);
  journal().add_failure(plan_.measured_row(row),
                        {plan_.rows()[row].resources->code_hash, status, reason, rejection});
}

void KernelRunner::fail(std::size_t row, const DeviceLost& lost) {
  // Whatever kills a job may reach its worker a moment before this process, so a resumed run tries
  // the row again.
  if (lost.was_killed) return fail(row, Status::crashed, lost.what(), std::nullopt);
  note_failure(row, lost.timed_out ? Status::timed_out : Status::crashed, lost.what());
}

void KernelRunner::fail(std::size_t row, const Outcome& outcome) {
  note_failure(
      row, outcome.result == Outcome::Result::refused ? Status::unlaunchable : Status::wrong_result,
      outcome.reason, evident_cause_of(outcome));
}

std::optional<Rejection> KernelRunner::evident_cause_of(const Outcome& outcome) const {
  return evident_cause(buffer_set_, outcome.mismatch, leniency_.noise_of(outcome.mismatch.name));
}

bool KernelRunner::reject_shape(std::size_t row, const std::string& reason,
                                const std::optional<Rejection>& rejection) {
  bool rejected = !has_failed(row);
  if (rejected) reject(row, reason, rejection);
  const std::vector<Row>& rows = plan_.rows();
  if (have_same_shape(rows[row], rows[plan_.baseline()])) return rejected;

  for (std::size_t other = 0; other < rows.size(); ++other) {
    const bool is_baseline = plan_.measured_row(other) == plan_.measured_row(plan_.baseline());
    if (is_baseline || has_failed(other) || !have_same_shape(rows[other], rows[row])) continue;
    reject(other, "this block failed under another register limit: " + reason, rejection);
    rejected = true;
  }
  return rejected;
}

Device& KernelRunner::opened() {
  if (open_) return worker_.device();
  // A worker may have something of its own at a buffer's fixed address, and each new one is laid
  // out at random. Only a new one is sure to have the textures' handles free, and no heap yet.
  const bool fixed = std::ranges::any_of(buffer_set_.buffers,
                                         [](const Buffer& each) { return each.fixed_at != 0; });
  const bool may_need_new = fixed || buffer_set_.uses_heap || !buffer_set_.textures.empty();
  for (int workers = 1;; ++workers) {
    try {
      worker_.device().open(buffer_set_);
      break;
    } catch (const EnvironmentError&) {
      // The worker before it may still hold the memory, or the GPU's only context.
      if (!worker_.go_alone()) throw;
      worker_.discard();
    } catch (const DeviceLost& lost) {
      if (!worker_.go_alone() && (!may_need_new || workers >= kMostWorkersForAddresses)) {
        throw EnvironmentError(
            fmt::format("cannot set up the buffers of {}: {}", plan_.kernel().name, lost.what()),
            fixed ? "Capture again. If address-space randomisation is off here, turn it on."
                  : "Check the GPU with nvidia-smi and `launchtune doctor`.");
      }
      worker_.discard();
    }
  }
  modules_.clear();
  placed_ = 1;
  open_ = true;
  return worker_.device();
}

template <class Work>
auto KernelRunner::with_device(const std::vector<Launch>& launches, Work work) {
  Device& device = opened();
  try {
    for (const Launch& launch : launches) {
      if (modules_.insert(launch.module).second) {
        device.load(borrowed_.contains(launch.module) ? borrowed_.at(launch.module)
                                                      : plan_.module(launch.module));
      }
      if (launch.placement >= placed_) device.add_placements(placed_ = launch.placement + 1);
    }
    return work(device);
  } catch (const DeviceLost& lost) {
    lose_device(lost.timed_out);
    throw;
  }
}

Outcome KernelRunner::adopt(const Launch& launch) {
  return with_device({launch}, [&](Device& device) { return device.adopt(launch); });
}

void KernelRunner::renew_spent_heap() {
  if (!heap_.is_spent()) return;
  const bool was_ready = adopted_;
  lose_device();
  buffer_set_.limits.heap_bytes = heap_.bytes_to_give(plan_.gpu().memory_bytes);
  measured_.warn(
      "The kernel does not free all that it takes from the device heap, so it was given a fresh "
      "heap every few launches. Its time grows as the heap fills.");
  if (was_ready) make_ready();
}

void KernelRunner::make_ready() {
  opened();
  if (!adopted_ && needs_adoption()) adopt_reference();
  adopted_ = true;
}

Outcome KernelRunner::check_fairly(const Launch& launch, const CheckTiming& timing) {
  for (;;) {
    const bool fresh = !open_;
    make_ready();
    Outcome outcome = check_launch(launch, timing);
    if (outcome.result != Outcome::Result::wrong) return outcome;
    if (outcome.spoiled && !fresh) continue;  // an earlier row's stray write may be to blame
    if (!leniency_.relax(*this, buffer_set_, launch, outcome.mismatch)) return outcome;
    open_ = adopted_ = false;
  }
}

std::optional<Outcome> KernelRunner::check(std::size_t row, const CheckTiming& timing) {
  Outcome outcome;
  try {
    outcome = check_fairly(plan_.launch_of(row), timing);
  } catch (const DeviceLost& lost) {
    fail(row, lost);
    return std::nullopt;
  }
  if (outcome.result == Outcome::Result::passed) {
    // The driver's count takes a carve-out at its word, though a launch may be given a wider one.
    if (const Row& planned = plan_.rows()[row]; planned.configuration.carveout)
      outcome.blocks_per_sm = planned.residency->blocks_per_sm;
    pass(row, outcome.blocks_per_sm);
    return outcome;
  }
  if (outcome.result == Outcome::Result::refused) {
    fail(row, outcome);
  } else {
    const std::optional<Rejection> evident = evident_cause_of(outcome);
    reject(row, outcome.reason,
           evident ? evident : causes_.find(*this, plan_, row, outcome.mismatch));
  }
  return std::nullopt;
}

Outcome KernelRunner::check_launch(const Launch& launch, CheckTiming timing) {
  renew_spent_heap();
  Outcome outcome = with_device({launch}, [&](Device& device) {
    // The sample that comes with a check is one reading.
    if (timing.sample_above_us < HUGE_VAL) {
      const double least_us = resolved_by_one_reading(timer_step(device));
      timing.sample_above_us = std::max(timing.sample_above_us, least_us);
      timing.far_behind_us = std::max(timing.far_behind_us, least_us);
      timing.may_reset_ahead = streams_through_l2();
    }
    return device.check(launch, timing);
  });
  heap_.note(outcome.sample_us > 0 ? 3 : 1, outcome.heap_taken);
  spent_us_ += outcome.first_launch_us + outcome.sample_us + cost_of_comparing(buffer_set_);
  if (outcome.spoiled) lose_device();
  return outcome;
}

Outcome KernelRunner::probe(const Launch& launch, const Probe& probe, ProbeUse use) {
  if (use == ProbeUse::keep) renew_spent_heap();  // any other probe needs what was kept
  heap_.note(1);
  Outcome outcome = with_device({launch}, [&](Device& device) {
    try {
      return device.probe(launch, probe, use);
    } catch (const EnvironmentError& error) {
      throw DeviceLost(error.what(), false);  // a probe needs memory that the sweep can do without
    }
  });
  probed_us_ += outcome.first_launch_us + cost_of_comparing(buffer_set_);
  if (outcome.spoiled) lose_device();
  return outcome;
}

const std::vector<ProbedInput>& KernelRunner::inputs() {
  if (!inputs_)
    inputs_ = find_inputs(buffer_set_,
                          with_device({}, [](Device& device) { return device.profile_inputs(); }));
  return *inputs_;
}

std::size_t KernelRunner::borrow(Module module) {
  const std::size_t id = module.id = SIZE_MAX - borrowed_.size();
  borrowed_[id] = std::move(module);
  return id;
}

std::uint64_t KernelRunner::l2_bytes() {
  if (!l2_bytes_) l2_bytes_ = worker_.device().info().l2_bytes;
  return *l2_bytes_;
}

bool KernelRunner::streams_through_l2() { return movable_bytes(buffer_set_) > 2 * l2_bytes(); }

std::size_t KernelRunner::placements(std::size_t most) {
  const bool fits_anywhere = movable_bytes(buffer_set_) < l2_bytes() / 4;
  if (fits_anywhere || streams_through_l2()) return 1;
  return with_device({}, [&](Device& device) {
    placed_ = std::max(placed_, most);
    return device.add_placements(most);
  });
}

double KernelRunner::timer_step(Device& device) {
  if (!timer_step_us_) timer_step_us_ = find_timer_step(device.time_spans());
  return *timer_step_us_;
}

std::size_t KernelRunner::launches_per_sample(double us) const {
  return readings_per_sample(timer_step_us_.value_or(0), us);
}

double KernelRunner::resolution_us(double us) const {
  return timer_step_us_.value_or(0) / static_cast<double>(launches_per_sample(us));
}

double KernelRunner::cost_of_sample(double us) const {
  return static_cast<double>(launches_per_sample(us)) * (2 * us + 30);
}

void KernelRunner::publish_sampling(double us, std::size_t placements) {
  const bool has_step = timer_step_us_ > 0;
  if (!has_step && placements == 1) return;
  measured_.sampling = {placements, has_step ? timer_step_us_ : std::nullopt,
                        launches_per_sample(us)};
}

std::vector<double> KernelRunner::time(const std::vector<Launch>& launches) {
  const double flush_us = buffer_set_.cache == CacheState::warm ? 0 : kFlushUs;
  std::vector<double> times;
  for (auto next = launches.begin(); next != launches.end();) {
    renew_spent_heap();
    const std::int64_t samples =
        std::clamp<std::int64_t>(heap_.launches_left() / 2, 1, launches.end() - next);
    const std::vector<Launch> batch(next, next + samples);
    next += samples;
    for (const double us : with_device(batch, [&](Device& device) {
           return take_samples(device, batch, timer_step(device));
         })) {
      times.push_back(us);
      spent_us_ += cost_of_sample(us) + static_cast<double>(launches_per_sample(us)) * flush_us;
      heap_.note(2 * launches_per_sample(us));
    }
  }
  return times;
}

std::vector<double> KernelRunner::time_empty(const Row& row) {
  return with_device(
      {}, [&](Device& device) { return device.time_empty(row.grid, row.configuration.block); });
}

std::vector<std::size_t> KernelRunner::find_written(const Launch& launch,
                                                    const std::vector<std::size_t>& buffers) {
  return with_device({launch},
                     [&](Device& device) { return device.find_written(launch, buffers); });
}

void KernelRunner::dump(std::size_t buffer, const std::string& path) {
  with_device({}, [&](Device& device) { device.dump(buffer, path); });
}

Counted KernelRunner::count(const std::vector<Launch>& launches) {
  renew_spent_heap();
  heap_.note(launches.size());
  return with_device(launches, [&](Device& device) {
    worker_.await_dismissed();  // a sampler holds the counters until it has gone
    return device.count(launches);
  });
}

std::vector<Span> KernelRunner::run_isolated(const std::vector<Launch>& launches,
                                             std::int64_t idle_ns) {
  renew_spent_heap();
  heap_.note(2 * launches.size());
  return with_device(launches,
                     [&](Device& device) { return device.run_isolated(launches, idle_ns); });
}

void KernelRunner::set_aside(const std::vector<Launch>& launches) {
  with_device(launches, [&](Device& device) { device.set_aside(launches); });
  open_ = adopted_ = false;
}

Profiled KernelRunner::profile(const std::vector<Launch>& launches,
                               const std::vector<std::string>& metrics) {
  return with_device(launches, [&](Device& device) {
    worker_.await_dismissed();
    return device.profile(launches, metrics);
  });
}

Telemetry KernelRunner::telemetry() {
  try {
    return open_ ? worker_.without_siblings(worker_.device().telemetry()) : Telemetry();
  } catch (const DeviceLost&) {
    lose_device();
    return {};
  }
}

}  // namespace launchtune
