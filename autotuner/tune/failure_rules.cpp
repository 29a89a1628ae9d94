#include "tune/failure_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"

namespace launchtune {
namespace {

constexpr int kFaultsToSkipShape = 2;
constexpr std::size_t kProofsToSkipByRule = 3;

}  // namespace

void FailureRules::note(std::size_t row, Status status) {
  const bool has_faulted = status == Status::crashed || status == Status::timed_out;
  if (status != Status::planned && !has_faulted) return;
  const Configuration& configuration = plan_.rows()[row].configuration;
  ShapeRecord& shape = shapes_[configuration.shape()];
  shape.row = row;
  if (has_faulted) {
    if (shape.faults == 0) faulted_.push_back(&shape);
    ++shape.faults;
    shape.has_crashed = shape.has_crashed || status == Status::crashed;
    shape.faulted_in.insert(&plan_.variant_of(row));
  } else {
    shape.has_passed = true;
    passed_blocks_.emplace(configuration.block, row);
    passed_variants_.insert(&plan_.variant_of(row));
  }
  if (!faulted_.empty()) review();
}

void FailureRules::review() {
  fewest_faulting_threads_ = INT64_MAX;
  most_faulting_threads_ = 0;
  std::set<Dim3> proven;
  const bool is_compiled_per_block = compiles_per_block(plan_.kernel());
  for (ShapeRecord* shape : faulted_) {
    const Configuration& configuration = plan_.rows()[shape->row].configuration;
    fewest_faulting_threads_ = std::min(fewest_faulting_threads_, volume(configuration.block));
    most_faulting_threads_ = std::max(most_faulting_threads_, volume(configuration.block));
    const auto has_passed = [&](const Variant* code) { return passed_variants_.contains(code); };
    // Where each block has code of its own, only the parameters can be the same.
    const auto has_its_parameters = [&](const auto& passed) {
      return plan_.rows()[passed.second].configuration.parameters == configuration.parameters;
    };
    shape->is_proven = is_compiled_per_block
                           ? std::ranges::any_of(passed_blocks_, has_its_parameters)
                           : std::ranges::any_of(shape->faulted_in, has_passed);
    if (shape->is_proven) proven.insert(configuration.block);
  }
  proofs_ = proven.size();

  standing_ = {Rule::divides_threads, Rule::power_of_two, Rule::whole_warps, Rule::small_enough,
               Rule::large_enough};
  std::erase_if(standing_, [&](Rule rule) {
    const auto is_explained = [&](const ShapeRecord* shape) { return breaks(rule, shape->row); };
    const auto refutes = [&](const auto& passed) { return breaks(rule, passed.second); };
    return !std::ranges::all_of(faulted_, is_explained) ||
           std::ranges::any_of(passed_blocks_, refutes);
  });
}

bool FailureRules::breaks(Rule rule, std::size_t row) const {
  const Dim3& block = plan_.rows()[row].configuration.block;
  switch (rule) {
    case Rule::power_of_two:
      return !std::has_single_bit(static_cast<std::uint64_t>(volume(block)));
    case Rule::whole_warps:
      return volume(block) % kWarpSize != 0;
    case Rule::small_enough:
      return volume(block) >= fewest_faulting_threads_;
    case Rule::large_enough:
      return volume(block) <= most_faulting_threads_;
    case Rule::divides_threads:
      break;
  }
  const LaunchSpec& launch = plan_.kernel().launch;
  const Bindings bindings = plan_.space().bind(plan_.space().candidates[row]);
  for (std::size_t axis = 0; launch.counts_threads && axis < launch.extent.size(); ++axis) {
    if (std::fmod(launch.extent[axis].number(bindings), static_cast<double>(block.at(axis))) != 0)
      return true;
  }
  return false;
}

std::size_t FailureRules::suspicion(std::size_t row) const {
  return std::ranges::count_if(standing_, [&](Rule rule) { return breaks(rule, row); });
}

std::optional<std::string> FailureRules::why_skip(std::size_t row) const {
  if (faulted_.empty()) return std::nullopt;
  const auto shape = shapes_.find(plan_.rows()[row].configuration.shape());
  if (shape != shapes_.end() && shape->second.has_passed) return std::nullopt;
  if (shape != shapes_.end() && shape->second.faults >= kFaultsToSkipShape)
    return "skipped, because this block has faulted or hung under two other register limits";

  if (shape != shapes_.end() && shape->second.is_proven && shape->second.has_crashed &&
      breaks(Rule::divides_threads, row))
    return "skipped, because this block does not divide `threads`, and has faulted under another "
           "register limit";

  // A row on which the rules disagree is tried, since it tells them apart.
  if (standing_.empty() || proofs_ < kProofsToSkipByRule || suspicion(row) < standing_.size())
    return std::nullopt;
  return fmt::format("skipped, because every block that {} has faulted or hung",
                     describe(standing_[0]));
}

std::string FailureRules::describe(Rule rule) const {
  switch (rule) {
    case Rule::divides_threads:
      return "does not divide `threads`";
    case Rule::power_of_two:
      return "is no power of two";
    case Rule::whole_warps:
      return "is not made of whole warps";
    case Rule::small_enough:
      return fmt::format("has {} threads or more", fewest_faulting_threads_);
    case Rule::large_enough:
      break;
  }
  return fmt::format("has {} threads or fewer", most_faulting_threads_);
}

std::string FailureRules::condition_of(Rule rule) const {
  switch (rule) {
    case Rule::power_of_two:
      return fmt::format("{} % block.threads == 0", kMostThreadsPerBlock);
    case Rule::whole_warps:
      return fmt::format("block.threads % {} == 0", kWarpSize);
    case Rule::small_enough:
      return fmt::format("block.threads < {}", fewest_faulting_threads_);
    case Rule::large_enough:
      return fmt::format("block.threads > {}", most_faulting_threads_);
    case Rule::divides_threads:
      break;
  }
  std::vector<std::string> parts;
  for (const Expression& extent : plan_.kernel().launch.extent) {
    const std::string& text = extent.text();
    const bool is_word = std::ranges::all_of(text, is_word_character);
    parts.push_back(
        fmt::format("{} % block.{} == 0", is_word ? text : "(" + text + ")", "xyz"[parts.size()]));
  }
  return join(parts, " and ");
}

std::optional<std::string> FailureRules::advice() const {
  if (standing_.empty() || proofs_ == 0) return std::nullopt;
  // A missing bounds check is common enough to be named on little evidence.
  const Rule rule = standing_[0];
  if (rule != Rule::divides_threads && proofs_ < kProofsToSkipByRule) return std::nullopt;
  return fmt::format(
      "A block faulted or hung only if it {}, and no such block passed. {} leave them out, put "
      "`where: {}` under `sweep`.",
      describe(rule),
      rule == Rule::divides_threads ? "The kernel may lack a bounds check. To" : "To",
      condition_of(rule));
}

}  // namespace launchtune
