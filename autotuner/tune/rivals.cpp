#include "tune/rivals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace launchtune {
namespace {

/// Of the bounds on one worker's ratio.
constexpr double kWantedRatioWidth = 0.003;

/// Returns why it cannot take part, or "".
std::string fetch_code(const std::string& name, const BaseRun& base, const SweepPlan& plan,
                       const StoredCode& own, std::optional<StoredCode>& found) {
  if (name.empty()) return "the base has no stored code";
  try {
    StoredCode code = load_code(name, base.folder);
    std::string why_not = why_unshared(code, own, plan.buffer_set());
    code.launch.parameters = own.launch.parameters;
    if (why_not.empty()) found = std::move(code);
    return why_not;
  } catch (const InputError& error) {
    return fmt::format("the base's stored code is of no use ({})", error.what());
  }
}

}  // namespace

Rivals::Rivals(const std::vector<BaseRun>& bases, const SweepPlan& plan, const StoredCode& own) {
  for (const BaseRun& base : bases) {
    const Sweep* sweep = find_sweep(base.run, plan.kernel().name, plan.space().problem);
    if (sweep == nullptr || (sweep->shipped && !sweep->rows[sweep->shipped->row].time)) continue;
    const std::string name = sweep->shipped ? sweep->shipped->code : "";
    if (std::ranges::any_of(rivals_, [&](const Rival& each) { return each.pairing.code == name; }))
      continue;

    Rival& rival =
        rivals_.emplace_back(Rival{.pairing = {name}, .trial = {plan.facts().shipped->row}});
    rival.pairing.why_not = fetch_code(name, base, plan, own, rival.code);
  }
}

void Rivals::Rival::leave(const DeviceLost& lost) {
  code.reset();
  pairing.why_not = fmt::format("the base's code failed on today's buffers ({})", lost.what());
}

void Rivals::set_up(KernelRunner& runner, Engine& engine) {
  for (Rival& rival : rivals_) {
    if (!rival.code) continue;
    rival.trial.launch = rival.code->launch;
    rival.trial.launch->module = runner.borrow(rival.code->module);
    try {
      engine.time_once(rival.trial);
    } catch (const DeviceLost& lost) {
      rival.leave(lost);
    }
  }
}

std::vector<Trial*> Rivals::begin_rounds(double rough_us) {
  std::vector<Trial*> trials;
  for (Rival& rival : rivals_) {
    rival.trial.samples.clear();
    rival.trial.rough_us = rough_us;
    if (rival.code) trials.push_back(&rival.trial);
  }
  return trials;
}

std::vector<double> Rivals::Rival::with_rounds(const Trial& shipped, std::size_t worker) const {
  std::vector<double> all =
      log_ratios.contains(worker) ? log_ratios.at(worker) : std::vector<double>();
  for (std::size_t round = 0; round < shipped.samples.size(); ++round)
    all.push_back(std::log(shipped.samples[round].us / trial.samples.at(round).us));
  return all;
}

bool Rivals::want_more(const Trial& shipped, std::size_t worker) const {
  return std::ranges::any_of(rivals_, [&](const Rival& rival) {
    if (!rival.code) return false;
    const Interval bounds = median_interval(rival.with_rounds(shipped, worker), 0);
    return bounds.high - bounds.low > kWantedRatioWidth;
  });
}

void Rivals::end_rounds(const Trial& shipped, std::size_t worker) {
  for (Rival& rival : rivals_) {
    if (rival.code) rival.log_ratios[worker] = rival.with_rounds(shipped, worker);
  }
}

bool Rivals::give_up(const DeviceLost& lost) {
  const bool had_any = any();
  for (Rival& rival : rivals_) {
    if (rival.code) rival.leave(lost);
  }
  return had_any;
}

bool Rivals::any() const {
  return std::ranges::any_of(rivals_, [](const Rival& rival) { return rival.code.has_value(); });
}

std::vector<Pairing> Rivals::pairings() const {
  std::vector<Pairing> pairings;
  for (const Rival& rival : rivals_) {
    Pairing& pairing = pairings.emplace_back(rival.pairing);
    if (!rival.code) continue;
    for (const auto& [worker, logs] : rival.log_ratios)
      pairing.worker_ratios.push_back(std::round(1e6 * std::exp(middle_mean(logs))) / 1e6);
  }
  return pairings;
}

}  // namespace launchtune
