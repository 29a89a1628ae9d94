#include "tune/audit/domain.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace launchtune {
namespace {

constexpr std::size_t kMostVariedInputs = 8;
constexpr std::size_t kMostPlantedInputs = 4;
constexpr std::size_t kMostFlags = 4;
constexpr std::uint64_t kLongestFlag = 4;
constexpr int kFaintestHalfOctaves = 48;
/// How far beyond an input's range a floating extreme may lie. The last stands out in a sum of a
/// billion values.
constexpr std::array kReaches{13.0, 1.1e3, 1.3e6};
constexpr double kLargestHalf = 6e4;
/// A kernel that takes this many times as long on extreme values is not meant for them.
constexpr double kMostSlowdown = 8;

std::uint64_t count_not_finite(const Outcome& outcome) {
  return std::transform_reduce(outcome.summaries.begin(), outcome.summaries.end(), std::uint64_t{0},
                               std::plus(),
                               [](const OutputSummary& each) { return each.not_finite; });
}

class Explorer {
 public:
  Explorer(Prober& prober, const BufferSet& buffer_set, const std::vector<Launch>& witnesses)
      : prober_(prober), buffer_set_(buffer_set), witnesses_(witnesses) {}

  Domain explore(const std::vector<ProbedInput>& candidates) {
    const std::optional<Outcome> own = prober_.keep({});
    if (!own) return {.obstacle = prober_.last_fault()};
    note_outputs(own);
    for (const ProbedInput& input : candidates) {
      if (input.kind != ProbedInput::Kind::index && domain_.inputs.size() < kMostVariedInputs)
        consider(input);
    }
    // A histogram's values look like indices, and they are all the data that it has.
    const bool has_only_indices = domain_.inputs.empty();
    for (const ProbedInput& input : candidates) {
      if (has_only_indices && input.kind == ProbedInput::Kind::index && !input.is_sorted &&
          is_reduced(input))
        consider(input);
    }
    if (!domain_.inputs.empty()) note_outputs(prober_.keep(fresh_probe(domain_.inputs, 0)));
    for (std::size_t i = 0; i < std::min(domain_.inputs.size(), kMostPlantedInputs); ++i) {
      if (domain_.inputs[i].keeps_order()) continue;
      add_extremes({i, true});
      add_extremes({i, false});
      add_wider_range(domain_.inputs[i]);
    }
    std::size_t tried = 0;
    for (const OutputSummary& output : domain_.outputs) {
      if ((output.is_summed || output.count <= kLongestFlag) && tried++ < kMostFlags)
        add_flag(output);
    }
    return std::move(domain_);
  }

 private:
  void note_outputs(const std::optional<Outcome>& outcome) {
    if (!outcome) return;
    for (const OutputSummary& seen : outcome->summaries) {
      const auto known = std::ranges::find(domain_.outputs, seen.name, &OutputSummary::name);
      if (known == domain_.outputs.end()) {
        domain_.outputs.push_back(seen);
      } else if (seen.informative > known->informative) {
        *known = seen;
      }
    }
  }

  [[nodiscard]] bool is_reduced(const ProbedInput& input) const {
    return std::ranges::all_of(domain_.outputs, [&](const OutputSummary& output) {
      return output.is_summed || 4 * output.informative <= input.fresh.count;
    });
  }

  /// As a count of outliers does.
  [[nodiscard]] bool shows_only_extremes() const {
    return std::ranges::all_of(domain_.outputs, [](const OutputSummary& each) {
      return each.informative == 0 && each.count < kFewValues;
    });
  }

  bool has_witness(const ProbedInput& input) {
    for (const Launch& witness : witnesses_) {
      bool agrees = true;
      for (std::uint64_t seed = 100; seed < 102 && agrees; ++seed) {
        const Prober::Result result = prober_.compare(fresh_probe({input}, seed), {witness});
        if (!result.dropped.empty()) return false;
        agrees = result.defects.empty();
      }
      if (agrees) return true;
    }
    domain_.lacks_witness = true;
    return false;
  }

  void consider(ProbedInput input) {
    const Buffer& buffer = buffer_set_.buffers[input.buffer];
    const bool is_free =
        input.kind == ProbedInput::Kind::free ||
        (input.kind == ProbedInput::Kind::index && buffer.fill.kind == Fill::Kind::uniform);
    if (is_free || has_witness(input)) {
      domain_.inputs.push_back(input);
    } else if (input.is_sorted && is_floating(input.scalar)) {
      input.fresh.source = Variation::Source::own;
      domain_.inputs.push_back(input);
    } else if (!witnesses_.empty()) {
      domain_.unproven.push_back(buffer.name);
    }
  }

  /// Adds the end of the range, and the furthest value beyond it that the baseline takes in its
  /// stride.
  void add_extremes(Extreme extreme) {
    const ProbedInput& input = domain_.inputs[extreme.input];
    domain_.extremes.push_back(extreme);
    const bool keeps_sign = extreme.is_high ? input.fresh.high > 0 : input.fresh.low < 0;
    if (!is_floating(input.scalar) || !keeps_sign) return;
    const std::vector<std::uint64_t> places = places_to_plant(input.fresh.count, {}, 16);
    const std::optional<Outcome> usual =
        prober_.keep(planted_probe(domain_.inputs, extreme, places));
    if (!usual) return;
    for (const double reach : kReaches) {
      if (input.scalar == Scalar::f16 &&
          reach * std::max(-input.fresh.low, input.fresh.high) > kLargestHalf)
        break;
      const auto outcome = prober_.keep(
          planted_probe(domain_.inputs, {extreme.input, extreme.is_high, reach}, places));
      if (!outcome)
        return;  // the values make addresses, so smaller excesses may have strayed unseen
      if (count_not_finite(*outcome) > count_not_finite(*usual)) break;
      if (outcome->first_launch_us > kMostSlowdown * std::max(usual->first_launch_us, 100.0)) break;
      extreme.beyond = reach;
      if (shows_only_extremes()) note_outputs(outcome);
    }
    if (extreme.beyond > 0) domain_.extremes.push_back(extreme);
  }

  /// Where the range of an integer input may really end: at a narrow type's limit, or at a
  /// histogram's last bin.
  [[nodiscard]] std::set<double, std::greater<>> likely_limits(const ProbedInput& input) const {
    const unsigned bits = 8 * size_of(input.scalar) - (is_unsigned(input.scalar) ? 0 : 1);
    const double of_type = std::ldexp(1.0, static_cast<int>(bits)) - 1;
    std::set<double, std::greater<>> limits;
    if (bits <= 16 && input.kind != ProbedInput::Kind::index) limits.insert(of_type);
    for (const OutputSummary& output : domain_.outputs) {
      if (4 * output.count <= input.fresh.count)
        limits.insert(std::min(static_cast<double>(output.count) - 1, of_type));
    }
    return limits;
  }

  /// All values are drawn from the wider range, so that one which the kernel does not take cannot
  /// go unnoticed.
  void add_wider_range(ProbedInput input) {
    const double own_high = input.fresh.high;
    const bool holds_flags = own_high <= 1;
    if (is_floating(input.scalar) || holds_flags || !is_reduced(input)) return;
    input.fresh.source = Variation::Source::uniform;
    for (const double limit : likely_limits(input)) {
      input.fresh.high = limit;
      if (limit > own_high && has_witness(input)) return domain_.widened.push_back(input);
    }
  }

  /// Whether one planted value shows in an output: among fresh data, or at a share of its size
  /// among constant data.
  bool shows_plant(const std::string& output, const Extreme& extreme, std::optional<double> share) {
    const std::uint64_t count = domain_.inputs[extreme.input].fresh.count;
    const Probe usual = planted_probe(domain_.inputs, extreme, {});
    Probe planted = planted_probe(domain_.inputs, extreme, random_places(0, count, 1));
    planted.only_outputs = {output};
    return share ? prober_.notices(flattened(usual), flattened(planted, *share))
                 : prober_.notices(usual, planted);
  }

  /// The least share of a flag's extreme that still sets it. Nothing if it has no threshold.
  std::optional<double> find_threshold(const Flag& flag) {
    const auto share_at = [](int half_octaves) { return std::exp2(-half_octaves / 2.0); };
    int shown = 0;
    int hidden = kFaintestHalfOctaves;
    if (shows_plant(flag.output, flag.extreme, share_at(hidden))) return std::nullopt;
    while (hidden - shown > 1) {
      const int middle = std::midpoint(shown, hidden);
      (shows_plant(flag.output, flag.extreme, share_at(middle)) ? shown : hidden) = middle;
    }
    return shown > 0 ? std::optional(share_at(shown)) : std::nullopt;
  }

  void add_flag(const OutputSummary& output) {
    const auto first_shown = [&](std::optional<double> share) {
      return std::ranges::find_if(domain_.extremes, [&](const Extreme& each) {
        return shows_plant(output.name, each, share);
      });
    };
    if (first_shown(std::nullopt) != domain_.extremes.end()) return;
    const auto found = first_shown(1);
    if (found == domain_.extremes.end()) return;
    Flag& flag = domain_.flags.emplace_back(Flag{output.name, *found});
    // The threshold of a sum or a floating output would only be its tolerance, where rounding
    // decides.
    const auto buffer = std::ranges::find(buffer_set_.buffers, output.name, &Buffer::name);
    const bool is_exact =
        !output.is_summed && (buffer == buffer_set_.buffers.end() || !is_floating(buffer->scalar));
    if (!is_exact || !is_floating(domain_.inputs[found->input].scalar)) return;
    if (const std::optional<double> share = find_threshold(flag)) flag.shares.push_back(*share);
  }

  Prober& prober_;
  const BufferSet& buffer_set_;
  const std::vector<Launch>& witnesses_;
  Domain domain_;
};

}  // namespace

Domain explore_domain(Prober& prober, const BufferSet& buffer_set,
                      const std::vector<ProbedInput>& candidates,
                      const std::vector<Launch>& witnesses) {
  return Explorer(prober, buffer_set, witnesses).explore(candidates);
}

}  // namespace launchtune
