#include "tune/audit/data_tests.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace launchtune {
namespace {

constexpr std::size_t kScatteredPlaces = 16;
constexpr const char* kNothingToVary = "no input is known to take such values";

/// One test: a series of probes on the suspects that still stand.
class ProbeSeries {
 public:
  ProbeSeries(AuditTest test, Prober& prober, std::vector<Suspect*> suspects)
      : test_(test), prober_(prober), standing_(std::move(suspects)) {}

  [[nodiscard]] const std::vector<Suspect*>& standing() const { return standing_; }

  /// `condition` begins the reason of a suspect that fails. Returns false if the probe was dropped.
  bool run(const Probe& probe, const std::string& condition,
           std::optional<Cause> cause = std::nullopt) {
    return standing_.empty() ||
           judge(prober_.compare(probe, launches_of(standing_)), probe, condition, cause);
  }

  /// Constant data is full of ties, which blocks may break as they like. So only missing the plant
  /// counts.
  bool run_on_flat_data(const Probe& probe, const Probe& unplanted, const std::string& condition) {
    if (standing_.empty()) return true;
    Prober::Result result = prober_.compare(probe, launches_of(standing_));
    std::erase_if(result.defects, [&](const auto& each) {
      return !prober_.overlooks(standing_[each.first]->launch, unplanted, probe);
    });
    return judge(result, probe, condition, std::nullopt);
  }

  void finish() {
    for (Suspect* suspect : standing_) {
      if (held_ > 0) {
        const std::string drops =
            fmt::format("; {} more dropped, since {} on them", dropped_, why_dropped_);
        suspect->note(test_, AuditOutcome::passed,
                      counted(held_, "probe") + (dropped_ > 0 ? drops : ""));
      } else {
        suspect->note(test_, AuditOutcome::skipped,
                      dropped_ > 0 ? why_dropped_ + " on such data" : kNothingToVary);
      }
    }
  }

 private:
  bool judge(const Prober::Result& result, const Probe& probe, const std::string& condition,
             std::optional<Cause> cause) {
    ++(result.dropped.empty() ? held_ : dropped_);
    if (!result.dropped.empty()) why_dropped_ = result.dropped;
    for (const auto& [place, found] : result.defects) {
      Defect defect = found;
      defect.reason = condition + ", " + defect.reason;
      const bool differs = !defect.rejection.output.empty();
      if (cause) {
        defect.rejection.cause = *cause;
      } else if (differs && prober_.varies(standing_[place]->launch, probe)) {
        defect.rejection.cause = Cause::race;
      }
      standing_[place]->convict(test_, std::move(defect));
    }
    std::erase_if(standing_, [](const Suspect* suspect) { return suspect->defect.has_value(); });
    return result.dropped.empty();
  }

  AuditTest test_;
  Prober& prober_;
  std::vector<Suspect*> standing_;
  std::size_t held_ = 0;
  std::size_t dropped_ = 0;
  std::string why_dropped_;
};

std::string describe_plant(const BufferSet& buffer_set, const VariedInput& input) {
  const Buffer& buffer = buffer_set.buffers[input.buffer];
  return fmt::format("with {:g} planted in {}[{}]", input.plants[0].value, buffer.name,
                     input.plants[0].place / buffer.lanes);
}

/// Whether no other extreme of the same input and sign lies further out.
bool is_furthest(const Domain& domain, const Extreme& extreme) {
  return std::ranges::none_of(domain.extremes, [&](const Extreme& other) {
    return other.input == extreme.input && other.is_high == extreme.is_high &&
           other.beyond > extreme.beyond;
  });
}

void plant_among_constants(ProbeSeries& series, const BufferSet& buffer_set, const Domain& domain,
                           const Flag& flag, double share,
                           const std::vector<std::uint64_t>& places) {
  const Probe unplanted = flattened(planted_probe(domain.inputs, flag.extreme, {}));
  for (const std::uint64_t place : places) {
    Probe probe = flattened(planted_probe(domain.inputs, flag.extreme, {place}), share);
    probe.only_outputs = {flag.output};
    const std::string condition =
        describe_plant(buffer_set, probe.inputs[flag.extreme.input]) + " among constant values";
    if (!series.run_on_flat_data(probe, unplanted, condition)) return;
  }
}

}  // namespace

std::vector<std::string> few_valued_outputs(const Domain& domain) {
  std::vector<std::string> names;
  for (const OutputSummary& output : domain.outputs) {
    if (output.informative > 0 && output.informative < kFewValues) names.push_back(output.name);
  }
  return names;
}

void test_leftover_state(Prober& prober, const SweepPlan& plan, std::vector<Suspect>& suspects) {
  std::vector<Suspect*> sharing;
  for (Suspect* suspect : still_standing(suspects)) {
    if (plan.uses_shared_memory(suspect->row)) {
      sharing.push_back(suspect);
    } else {
      suspect->note(AuditTest::leftover_state, AuditOutcome::not_needed,
                    "it uses no shared memory");
    }
  }
  ProbeSeries series(AuditTest::leftover_state, prober, std::move(sharing));
  for (const std::uint32_t poison : kSharedPoisons) {
    series.run({.shared_poison = poison},
               fmt::format("when shared memory starts as {:#010x}", poison),
               Cause::unwritten_shared_memory);
  }
  series.finish();
}

void test_fresh_data(Prober& prober, const BufferSet& buffer_set, const Domain& domain,
                     const Effort& effort, std::vector<Suspect>& suspects) {
  ProbeSeries series(AuditTest::fresh_data, prober, still_standing(suspects));
  for (std::uint64_t seed = 0; seed < effort.fresh_draws && !domain.inputs.empty(); ++seed)
    series.run(fresh_probe(domain.inputs, seed), "on fresh data");
  for (const bool is_positive : {false, true}) {
    if (const std::optional<Probe> probe = one_signed_probe(domain.inputs, is_positive))
      series.run(*probe, is_positive ? "on positive data" : "on negative data");
  }
  for (const ProbedInput& input : domain.widened) {
    series.run(fresh_probe({input}, 0),
               fmt::format("with values up to {:.0f} in {}[]", input.fresh.high,
                           buffer_set.buffers[input.buffer].name));
  }
  series.finish();
}

void test_planted_values(Prober& prober, const BufferSet& buffer_set, const Domain& domain,
                         const Effort& effort, std::vector<Suspect>& suspects) {
  ProbeSeries series(AuditTest::planted_values, prober, still_standing(suspects));
  const std::vector<Launch> aims =
      effort.aims_at_blocks ? launches_of(series.standing()) : std::vector<Launch>();
  const std::vector<std::string> few_valued = few_valued_outputs(domain);
  for (const Extreme& extreme : domain.extremes) {
    const ProbedInput& input = domain.inputs[extreme.input];
    const Buffer& buffer = buffer_set.buffers[input.buffer];
    const char* size = extreme.is_high ? "high" : "low";
    bool is_valid = true;
    const std::vector<std::uint64_t> scattered =
        places_to_plant(input.fresh.count, aims, kScatteredPlaces);
    for (std::size_t first = 0; first < scattered.size() && is_valid; first += kMostPlants) {
      const std::vector<std::uint64_t> places(
          scattered.begin() + static_cast<std::ptrdiff_t>(first), scattered.end());
      is_valid = series.run(planted_probe(domain.inputs, extreme, places),
                            fmt::format("with {} values planted in {}[]", size, buffer.name));
    }
    if (few_valued.empty() || !is_furthest(domain, extreme)) continue;
    for (const std::uint64_t place :
         places_to_plant(input.fresh.count, aims, effort.single_places)) {
      Probe probe = planted_probe(domain.inputs, extreme, {place});
      probe.only_outputs = few_valued;
      is_valid =
          is_valid && series.run(probe, describe_plant(buffer_set, probe.inputs[extreme.input]));
    }
  }
  for (const Flag& flag : domain.flags) {
    const std::uint64_t count = domain.inputs[flag.extreme.input].fresh.count;
    for (const double share : flag.shares)
      plant_among_constants(series, buffer_set, domain, flag, share,
                            places_to_plant(count, aims, effort.single_places));
  }
  series.finish();
}

}  // namespace launchtune
