#include "support/scripted_device.h"

#include <algorithm>
#include <cmath>

namespace launchtune::test {
namespace {

bool have_same_data(const Probe& one, const Probe& other) {
  const auto identity = [](const VariedInput& input) {
    return std::tuple(input.buffer, input.variation.seed, input.variation.squeeze,
                      input.plants.size());
  };
  return one.grid == other.grid &&
         std::ranges::equal(one.inputs, other.inputs, {}, identity, identity);
}

}  // namespace

int resident_blocks(const Launch& launch) {
  std::int64_t carveout = 228 << 10;
  for (const std::int64_t kib : {196, 164, 132, 100, 64, 32, 16, 8}) {
    if (launch.carveout_percent >= 0 && kib * 100 >= 228 * launch.carveout_percent)
      carveout = kib << 10;
  }
  return static_cast<int>(std::min<std::int64_t>(
      {32, 64 / warps_in(launch.block), carveout / (launch.shared_bytes + 1024)}));
}

Survey ScriptedDevice::survey(const Registration& registration,
                              const std::vector<Launch>& launches) {
  user_code_.emplace(registration, [] {});
  Survey survey{user_code_->buffers(), user_code_->checks_output()};
  for (const Launch& launch : launches) survey.proposals.push_back(user_code_->propose(launch));
  return survey;
}

void ScriptedDevice::open(const BufferSet& buffer_set) {
  script_.on_open(buffer_set);
  user_code_.reset();
  if (!buffer_set.registration.library.empty()) user_code_.emplace(buffer_set.registration, [] {});
  modules_.clear();
  buffer_set_ = buffer_set;
  kept_.reset();
  placements_ = 1;
  needs_reference_ = std::ranges::any_of(buffer_set.buffers, [](const Buffer& buffer) {
    return buffer.is_checked_output() && buffer.expected.path.empty();
  });
}

void ScriptedDevice::load(const Module& module) {
  if (!module.cubin.starts_with("\177ELF")) throw std::logic_error("a module is no cubin");
  modules_[module.id] = module.entry;
}

Outcome ScriptedDevice::run(Script::Call call, const Launch& launch) {
  if (lost_) throw std::logic_error("a lost device was used again");
  if (!modules_.contains(launch.module)) throw std::logic_error("a module was not loaded");
  if (needs_reference_ && call == Script::Call::check)
    throw std::logic_error("a check came before the reference");
  if (launch.placement >= placements_) throw std::logic_error("a placement was not made");
  ++script_.launches;
  lost_ = true;
  Outcome outcome = script_.on_launch(call, launch);
  lost_ = outcome.spoiled;
  outcome.blocks_per_sm = resident_blocks(launch);
  return outcome;
}

Outcome ScriptedDevice::adopt(const Launch& launch) {
  needs_reference_ = false;
  return run(Script::Call::adopt, launch);
}

Outcome ScriptedDevice::check(const Launch& launch, const CheckTiming& timing) {
  ++script_.checks_of_block[launch.block[0]];
  Outcome outcome = run(Script::Call::check, launch);
  if (user_code_ && user_code_->checks_output()) {
    if (std::string wrong = user_code_->judge(launch); !wrong.empty())
      return {Outcome::Result::wrong, wrong};
  }
  outcome.first_launch_us = script_.time_us(launch) + 3;
  outcome.was_one_launch = outcome.first_launch_us > timing.far_behind_us;
  if (outcome.was_one_launch) {
    outcome.sample_us = reading_of(outcome.first_launch_us, false);
  } else if (outcome.first_launch_us > timing.sample_above_us) {
    outcome.sample_us = reading_of(script_.time_us(launch), false);
  }
  if (timing.is_isolated) {
    if (!script_.is_sampling) throw std::logic_error("a launch was isolated for no sampler");
    outcome.span.begin_ns = std::ssize(script_.sampled);
    script_.sampled.push_back(script_.sampled_occupancy(launch));
  }
  return outcome;
}

SamplerStart ScriptedDevice::start_sampling() {
  script_.is_sampling = static_cast<bool>(script_.sampled_occupancy);
  return {"GH100", script_.is_sampling ? "" : "this GPU has none"};
}

std::vector<double> ScriptedDevice::read_samples(const std::vector<Span>& spans) {
  std::vector<double> values;
  values.reserve(spans.size());
  for (const Span& span : spans) values.push_back(script_.sampled.at(span.begin_ns));
  return values;
}

std::vector<Span> ScriptedDevice::run_isolated(const std::vector<Launch>& launches,
                                               std::int64_t /*idle_ns*/) {
  for (const Launch& launch : launches) {
    run(Script::Call::isolate, launch);
    if (script_.trace_interval_ns > 0)
      script_.traced.push_back(script_.activity(launch, script_.trace_interval_ns));
  }
  return std::vector<Span>(launches.size());
}

std::vector<Activity> ScriptedDevice::finish_trace(const std::vector<Span>& /*spans*/) {
  script_.trace_interval_ns = 0;
  return std::exchange(script_.traced, {});
}

Outcome ScriptedDevice::probe(const Launch& launch, const Probe& probe, ProbeUse use) {
  if (lost_) throw std::logic_error("a lost device was used again");
  if (!modules_.contains(launch.module)) throw std::logic_error("a module was not loaded");
  if (use != ProbeUse::keep && use != ProbeUse::discard && !kept_)
    throw std::logic_error("no probe was kept");
  ++std::atomic_ref(script_.probes);  // the sanitizer's tools run at once
  lost_ = true;
  Outcome outcome = script_.on_probe(launch, probe, use);
  lost_ = outcome.spoiled;
  if (outcome.result != Outcome::Result::passed) return outcome;
  if (use == ProbeUse::compare && script_.output_follows_data && !have_same_data(probe, *kept_))
    return {Outcome::Result::wrong, "the data differs"};
  if (use != ProbeUse::keep) return outcome;
  kept_ = probe;
  if (!outcome.summaries.empty()) return outcome;
  for (const Buffer& buffer : buffer_set_.buffers) {
    if (buffer.is_checked_output())
      outcome.summaries.push_back(
          {buffer.name, buffer.check == Check::sum, buffer.capacity, buffer.capacity});
  }
  return outcome;
}

std::vector<ValueProfile> ScriptedDevice::profile_inputs() {
  std::vector<ValueProfile> profiles;
  profiles.reserve(buffer_set_.buffers.size());
  for (const Buffer& buffer : buffer_set_.buffers) profiles.push_back(script_.values(buffer));
  return profiles;
}

double ScriptedDevice::reading_of(double us, bool is_dithered) {
  const double step = script_.timer_step_us;
  if (step == 0) return us;
  const double phase = is_dithered ? std::uniform_real_distribution<double>()(script_.phases) : 0.3;
  return step * std::floor(us / step + phase);
}

std::vector<double> ScriptedDevice::time_spans() {
  std::vector<double> readings(64);
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const auto place = static_cast<double>(i);
    readings[i] = reading_of(4 + 0.13 * place + 0.1 * std::sin(place), false);
  }
  return readings;
}

std::size_t ScriptedDevice::add_placements(std::size_t wanted) {
  placements_ = std::max(placements_, std::min(wanted, script_.room_for_placements));
  return std::min(wanted, placements_);
}

std::vector<double> ScriptedDevice::time(const std::vector<Launch>& launches) {
  std::vector<double> samples;
  try {
    for (const Launch& launch : launches) {
      run(Script::Call::time, launch);
      samples.push_back(reading_of(script_.time_us(launch), launch.is_dithered));
    }
  } catch (DeviceLost& lost) {
    if (script_.names_culprit) lost.culprit = samples.size();
    throw;
  }
  return samples;
}

Counted ScriptedDevice::count(const std::vector<Launch>& launches) {
  Counted counted = script_.counter_fault;
  if (!counted.problem.empty()) return counted;
  for (const Launch& launch : launches) {
    run(Script::Call::count, launch);
    counted.occupancy.push_back(script_.occupancy(launch));
  }
  return counted;
}

void ScriptedDevice::read_counters(const std::vector<Launch>& launches) {
  for (const Launch& launch : launches) {
    run(Script::Call::profile, launch);
    aside_.push_back(script_.counters(launch));
    if (script_.sampled_occupancy)
      aside_.back().emplace(kAchievedOccupancy, 100 * script_.occupancy(launch));
  }
}

void ScriptedDevice::set_aside(const std::vector<Launch>& launches) {
  read_counters(launches);
  modules_.clear();
}

Profiled ScriptedDevice::profile(const std::vector<Launch>& launches,
                                 const std::vector<std::string>& metrics) {
  script_.metrics = metrics;
  ++script_.profiles;
  read_counters(launches);
  return {std::exchange(aside_, {})};
}

std::vector<MetricFault> ScriptedDevice::vet_metrics(const std::vector<std::string>& metrics) {
  std::vector<MetricFault> faults;
  for (const std::string& metric : metrics) {
    if (metric.find('.') == std::string::npos)
      faults.push_back({metric, "no such metric", "Add a suffix."});
  }
  return faults;
}

}  // namespace launchtune::test
