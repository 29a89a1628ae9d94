#include "gpu/worker/references.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/elements.h"
#include "base/output_rules.h"
#include "base/tolerance.h"

namespace launchtune {
namespace {

using Tallies = std::vector<Tally>;

std::string lane_suffix(const Buffer& plan, std::uint64_t lane) {
  return plan.lanes > 1 ? fmt::format(".{}", "xyzw"[lane]) : "";
}

std::string describe_bits(Scalar scalar, std::uint64_t bits) {
  if (scalar == Scalar::f64) return fmt::format("{}", to_double(scalar, bits));
  if (is_floating(scalar)) return fmt::format("{}", static_cast<float>(to_double(scalar, bits)));
  return is_unsigned(scalar) ? std::to_string(bits) : std::to_string(widen(scalar, bits));
}

/// The written values of each lane.
std::vector<std::vector<double>> download_lanes(const Buffer& plan, CUdeviceptr address,
                                                std::uint64_t count, CUstream stream) {
  const unsigned size = size_of(plan.scalar);
  std::string bytes(count * size, '\0');
  download(bytes.data(), address, bytes.size(), stream);
  std::vector<std::vector<double>> lanes(plan.lanes);
  for (std::uint64_t i = 0; i < count; ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size], size);
    if (!poison_is_distinct(plan) || !is_poison(plan.scalar, bits))
      lanes[i % plan.lanes].push_back(to_double(plan.scalar, bits));
  }
  return lanes;
}

}  // namespace

std::string describe_element(const Buffer& plan, CUdeviceptr base, std::uint64_t index,
                             CUstream stream) {
  std::uint64_t bits = 0;
  download(&bits, base + index * size_of(plan.scalar), size_of(plan.scalar), stream);
  return plan.access == Access::write && is_poison(plan.scalar, bits)
             ? "unwritten"
             : describe_bits(plan.scalar, bits);
}

std::string describe_mismatch(const LiveBuffer& buffer, CUdeviceptr reference, const Tally& tally,
                              CUstream stream) {
  const Buffer& plan = buffer.plan;
  const std::uint64_t first = ~tally.first_mismatch_inverted;
  return fmt::format(
      "{}[{}]{} is {}, expected {} ({} of {} values differ)", plan.name, first / plan.lanes,
      lane_suffix(plan, first % plan.lanes), describe_element(plan, buffer.address, first, stream),
      describe_element(plan, reference, first, stream), tally.mismatches, buffer.count);
}

void Reference::load(const FileData& file) {
  memory_ = load_file(file, buffer_.plan.scalar, helpers_.stream());
  count_ = file.count;
  choose_tolerance(Leeway::config, {});
}

void Reference::take(Leeway leeway, Tolerance least) {
  if (memory_.size() < buffer_.bytes()) memory_ = Memory(buffer_.bytes(), helpers_.stream());
  slack_ = {};
  count_ = buffer_.count;
  copy_on_device(memory_.address(), buffer_.address, buffer_.bytes(), helpers_.stream());
  choose_tolerance(leeway, least);
}

ValueProfile Reference::profile_of(CUdeviceptr address, std::uint64_t count, Tolerance tolerance) {
  const Buffer& plan = buffer_.plan;
  return helpers_.profile({address, count, plan.scalar, plan.lanes, poison_is_distinct(plan),
                           ProfileTask::Of::values, 0, tolerance});
}

void Reference::choose_tolerance(Leeway leeway, Tolerance least) {
  const Buffer& plan = buffer_.plan;
  tolerance_ = plan.tolerance;
  profile_ = profile_of(memory_.address(), count_, least);
  if (!is_floating(plan.scalar)) return;
  double typical = profile_.typical;
  if (plan.access == Access::read_write && count_ <= plan.capacity) {
    // In a pool of memory, most of what the launch leaves alone is unrelated to it.
    const ValueProfile changed =
        helpers_.profile({memory_.address(), count_, plan.scalar, plan.lanes, false,
                          ProfileTask::Of::changed_values, buffer_.pristine.address()});
    if (changed.typical > 0) typical = changed.typical;
  }
  // The errors of partial results add up like a random walk.
  if (plan.check == Check::sum)
    typical *= std::sqrt(static_cast<double>(profile_.finite) / plan.lanes);
  if (plan.scales_absolute)
    tolerance_ = scaled_tolerance(plan.scalar, tolerance_.relative, typical, plan.rounding_noise);
  if (leeway == Leeway::config) return;
  const double limit = rounding_limit(plan.scalar);
  const double scale = leeway == Leeway::planted ? std::max(typical, profile_.largest()) : typical;
  tolerance_ = {std::max({tolerance_.absolute, least.absolute, limit * scale}),
                std::max(tolerance_.relative, limit)};
}

CompareTask Reference::element_task() const {
  const Buffer& plan = buffer_.plan;
  CompareTask task{buffer_.address, memory_.address(), buffer_.count, plan.scalar, tolerance_};
  task.poisoned = poison_is_distinct(plan);
  task.slack = slack_.address();
  return task;
}

ValueProfile Reference::differences() {
  const Buffer& plan = buffer_.plan;
  return helpers_.profile({buffer_.address, std::min(buffer_.count, count_), plan.scalar,
                           plan.lanes, poison_is_distinct(plan), ProfileTask::Of::differences,
                           memory_.address(), Tolerance(), profile_.typical});
}

Fault Reference::fault(std::string reason, std::uint64_t differing, std::optional<double> error) {
  const ValueProfile own = profile_of(buffer_.address, buffer_.count);
  Mismatch mismatch{Mismatch::Kind::buffer, buffer_.plan.name, buffer_.index, differing, own.values,
                    profile_.values};
  mismatch.typical = profile_.typical;
  if (buffer_.plan.check == Check::sum) {
    mismatch.has_gaps = !std::isfinite(*error);
    mismatch.largest_error = *error;
    mismatch.relative_error = *error / (std::abs(profile_.sum) + profile_.typical);
    mismatch.same_distribution = mismatch.relative_error < 0.02;
    return {std::move(reason), mismatch};
  }
  if (error) {
    mismatch.has_gaps = !std::isfinite(*error);
    mismatch.largest_error = *error;
    mismatch.relative_error = *error / profile_.typical;
  } else {
    const ValueProfile apart = differences();
    mismatch.has_gaps = apart.finite < apart.values;
    mismatch.largest_error = apart.largest();
    mismatch.relative_error = apart.largest_relative;
    mismatch.reordered =
        own.values == profile_.values && own.multiset_hash == profile_.multiset_hash;
  }
  mismatch.same_distribution = !mismatch.has_gaps && could_share_distribution(own, profile_);
  return {std::move(reason), mismatch};
}

PendingCheck Reference::compare_elements(bool zeroed) {
  CompareTask task = element_task();
  task.zero_is_unwritten = zeroed;
  const std::size_t place = helpers_.compare(task);
  return [this, place](const Tallies& tallies) -> std::optional<Fault> {
    const Tally& tally = tallies[place];
    if (tally.mismatches == 0) return std::nullopt;
    const std::string reason =
        describe_mismatch(buffer_, memory_.address(), tally, helpers_.stream());
    return fault(reason, tally.mismatches,
                 buffer_.plan.check == Check::sum ? std::optional(HUGE_VAL) : std::nullopt);
  };
}

PendingCheck Reference::compare_sum(unsigned lane) {
  const Buffer& plan = buffer_.plan;
  const auto sum_of = [&](CUdeviceptr address, std::uint64_t count) {
    return helpers_.survey({address + std::uint64_t{lane} * size_of(plan.scalar), count - lane,
                            plan.lanes, plan.scalar, poison_is_distinct(plan)});
  };
  const std::size_t own = sum_of(buffer_.address, buffer_.count);
  const std::size_t expected = sum_of(memory_.address(), count_);
  return [=, this, &plan](const Tallies& tallies) -> std::optional<Fault> {
    const Scalar wide = is_floating(plan.scalar)   ? Scalar::f64
                        : is_unsigned(plan.scalar) ? Scalar::u64
                                                   : Scalar::i64;
    const auto bits = [&](std::size_t place) -> std::uint64_t {
      return wide == Scalar::f64 ? same_bits<std::uint64_t>(tallies[place].floating_sum)
                                 : tallies[place].integer_sum;
    };
    // A 32-bit hash or counter wraps in each partial result, so only the sum's low bits can agree.
    const bool wraps_alike =
        plan.scalar == Scalar::u32 && ((bits(own) ^ bits(expected)) & mask_of(Scalar::u32)) == 0;
    const double wanted = to_double(wide, bits(expected));
    if (!wraps_alike && !elements_match(wide, bits(own), bits(expected), tolerance_, false)) {
      // The digits beyond a float's are an artefact of adding in double.
      const auto shown = [&](std::size_t place) {
        const bool is_narrow = wide == Scalar::f64 && plan.scalar != Scalar::f64;
        return is_narrow ? fmt::format("{:.8g}", tallies[place].floating_sum)
                         : describe_bits(wide, bits(place));
      };
      return fault(fmt::format("the sum of {}{} is {}, expected {}", plan.name,
                               lane_suffix(plan, lane), shown(own), shown(expected)),
                   1, std::abs(to_double(wide, bits(own)) - wanted));
    }
    if (std::isfinite(wanted)) return std::nullopt;
    const ValueProfile seen = profile_of(buffer_.address, buffer_.count);
    if (finite_parts_agree(seen, profile_, tolerance_)) return std::nullopt;
    return fault(fmt::format("the finite values of {} sum to {:g}, expected about {:g}", plan.name,
                             seen.sum, profile_.sum),
                 1, HUGE_VAL);
  };
}

std::optional<Fault> Reference::compare_unordered() {
  const Buffer& plan = buffer_.plan;
  const ValueProfile own = profile_of(buffer_.address, buffer_.count);
  if (own.values != profile_.values) {
    return fault(fmt::format("{} values of {} are written, expected {}", own.values, plan.name,
                             profile_.values),
                 1, HUGE_VAL);
  }
  if (own.multiset_hash == profile_.multiset_hash) return std::nullopt;
  const std::string reason =
      fmt::format("{} holds other values than expected, in any order", plan.name);
  if (tolerance_.absolute == 0 && tolerance_.relative == 0) return fault(reason, 1, HUGE_VAL);
  auto values = download_lanes(plan, buffer_.address, buffer_.count, helpers_.stream());
  auto expected = download_lanes(plan, memory_.address(), count_, helpers_.stream());
  for (unsigned lane = 0; lane < plan.lanes; ++lane) {
    if (const auto error =
            unordered_error(std::move(values[lane]), std::move(expected[lane]), tolerance_))
      return fault(reason, 1, error);
  }
  return std::nullopt;
}

void Reference::compare(bool zeroed, std::vector<PendingCheck>& pending) {
  const Check check = buffer_.plan.check;
  if (check == Check::elements || zeroed) {
    pending.push_back(compare_elements(zeroed));
  } else if (check == Check::unordered) {
    pending.emplace_back([this](const Tallies&) { return compare_unordered(); });
  } else {
    for (unsigned lane = 0; lane < buffer_.plan.lanes; ++lane) pending.push_back(compare_sum(lane));
  }
}

bool Reference::widen() {
  if (buffer_.plan.check != Check::elements) return false;
  helpers_.compare(element_task());
  if (helpers_.collect().at(0).mismatches == 0) return false;
  if (slack_.size() == 0) slack_ = Memory(count_ * sizeof(double), helpers_.stream());
  CompareTask task = element_task();
  task.widens = true;
  helpers_.compare(task);
  helpers_.collect();
  return true;
}

double Reference::distance() {
  if (buffer_.plan.check == Check::elements) return differences().median_magnitude;
  const double of_sum = std::abs(profile_of(buffer_.address, buffer_.count).sum - profile_.sum);
  return buffer_.plan.check == Check::sum ? of_sum : 0;
}

}  // namespace launchtune
