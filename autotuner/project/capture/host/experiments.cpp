#include "project/capture/host/experiments.h"

#include "base/statistics.h"
#include "plan/space/launches.h"
#include "tune/audit/data_tests.h"

namespace launchtune {
namespace {

/// Returns `otherwise` if the device is lost, which the runner replaces when it next needs one.
template <class Result, class Work>
Result unless_it_faults(Result otherwise, Work work) {
  try {
    return work();
  } catch (const DeviceLost&) {
    return otherwise;
  } catch (const NoReference&) {
    return otherwise;
  }
}

}  // namespace

std::vector<std::optional<Launch>> Experiments::launches_under(const LaunchRule& rule,
                                                               const std::vector<Dim3>& blocks) {
  Draft trial = draft_;
  trial.rule = rule;
  trial.blocks = blocks;
  std::vector<std::optional<Launch>> launches(blocks.size());
  try {
    DraftPlan planned(trial, runner_.plan().gpu(), queue_);
    SweepPlan& plan = planned.plan();
    plan.resolve_rest();
    for (std::size_t row = 0; row < plan.rows().size(); ++row) {
      const Row& own = plan.rows()[row];
      const auto place = std::ranges::find(blocks, own.configuration.block);
      if (own.status != Status::planned || place == blocks.end()) continue;
      Launch& launch = launches[place - blocks.begin()].emplace(plan.launch_of(row));
      const auto [module, is_new] = modules_.try_emplace(own.resources->code_hash);
      if (is_new) module->second = runner_.borrow(plan.module(launch.module));
      launch.module = module->second;
    }
  } catch (const InputError&) {
    return std::vector<std::optional<Launch>>(
        blocks.size());  // such as a value too large for its type
  }
  return launches;
}

double Experiments::captured_us() {
  if (!captured_us_)
    captured_us_ =
        unless_it_faults(0.0, [&] { return runner_.check_fairly(captured()).first_launch_us; });
  return *captured_us_;
}

bool Experiments::passes(Launch launch, double slowdown) {
  const auto [result, is_new] = results_.try_emplace({launch.module, fingerprint(launch)});
  if (!is_new) return result->second;
  // A wrong rule may never end.
  launch.timeout_s = std::min(runner_.buffer_set().timeout_s, 1 + 10e-6 * slowdown * captured_us());
  const Outcome outcome = unless_it_faults(Outcome{Outcome::Result::wrong},
                                           [&] { return runner_.check_fairly(launch); });
  longest_us_ = std::max({longest_us_, captured_us(), outcome.first_launch_us});
  return result->second = outcome.result == Outcome::Result::passed;
}

bool Experiments::agree(const Launch& one, const Launch& other) {
  return unless_it_faults(
      false, [&] { return Prober(runner_, one, captured_us()).overlooks(other, {}, {}); });
}

bool Experiments::is_faster(const Launch& launch) {
  constexpr double kClearGain = 1.05;
  return unless_it_faults(false, [&] {
    runner_.make_ready();
    const Launch own = captured();
    const std::vector<double> us = runner_.time({own, launch, own, launch, own, launch});
    return median({us[0], us[2], us[4]}) > kClearGain * median({us[1], us[3], us[5]});
  });
}

Experiments::Audited Experiments::audit(const std::vector<Launch>& launches) {
  return unless_it_faults(Audited{std::vector(launches.size(), true), 0, true}, [&] {
    const SweepPlan& plan = runner_.plan();
    runner_.make_ready();
    Prober prober(runner_, captured(), longest_us_);
    const Domain domain =
        proven_ ? proven_->domain
                : explore_domain(prober, runner_.buffer_set(), runner_.inputs(), launches);
    const Strength strength = proven_ ? proven_->strength : assess_strength(prober, plan, domain);
    if (domain.obstacle.empty() && !domain.lacks_witness) proven_ = {domain, strength};

    std::vector<Suspect> suspects;
    suspects.reserve(launches.size());
    for (const Launch& launch : launches) suspects.push_back({plan.baseline(), launch});
    // A run audits its winner in full.
    const Effort quick{1, 8, false};
    test_fresh_data(prober, runner_.buffer_set(), domain, quick, suspects);
    test_planted_values(prober, runner_.buffer_set(), domain, quick, suspects);

    Audited audited{.values = strength.values, .is_weak = !strength.weakness.empty()};
    for (const Suspect& suspect : suspects) audited.passed.push_back(!suspect.defect);
    return audited;
  });
}

}  // namespace launchtune
