#include "gpu/worker/variables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/tolerance.h"
#include "base/untyped.h"

namespace launchtune {

VariableReference::VariableReference(const BufferSet& buffer_set, Helpers& helpers,
                                     bool allows_rounding)
    : helpers_(helpers),
      for_float_(buffer_set.float_variables),
      for_double_(buffer_set.double_variables),
      unchecked_(buffer_set.unchecked_variables) {
  if (!allows_rounding) return;
  for_float_.relative = std::max(for_float_.relative, rounding_limit(Scalar::f32));
  for_double_.relative = std::max(for_double_.relative, rounding_limit(Scalar::f64));
}

bool VariableReference::is_checked(const UserKernel::Global& global) const {
  return std::ranges::count(unchecked_, global.name) == 0;
}

std::vector<bool> VariableReference::changed(const UserKernel& kernel) {
  for (const UserKernel::Global& global : kernel.globals())
    helpers_.compare({global.address, global.start.address(), global.bytes, Scalar::u8, {}, true});
  std::vector<bool> changed;
  for (const Tally& tally : helpers_.collect())
    changed.push_back(tally.mismatches > 0 && is_checked(kernel.globals()[changed.size()]));
  return changed;
}

VariableReference::Change VariableReference::read(const UserKernel::Global& global) {
  Change change{std::string(global.bytes, '\0'), std::string(global.bytes, '\0')};
  download(change.before.data(), global.start.address(), global.bytes, helpers_.stream());
  download(change.after.data(), global.address, global.bytes, helpers_.stream());
  return change;
}

std::vector<OutputSummary> VariableReference::take(const UserKernel& kernel) {
  changes_.emplace();
  std::vector<OutputSummary> summaries;
  const std::vector<bool> is_changed = changed(kernel);
  for (std::size_t i = 0; i < is_changed.size(); ++i) {
    if (!is_changed[i]) continue;
    const UserKernel::Global& global = kernel.globals()[i];
    const Change& change = (*changes_)[global.name] = read(global);
    summaries.push_back(
        {global.name, false, (global.bytes + 3) / 4, changed_words(change.before, change.after)});
  }
  return summaries;
}

std::optional<Fault> VariableReference::compare(const std::string& name, const Change& own,
                                                const Change& expected) const {
  Mismatch mismatch{Mismatch::Kind::variable, name};
  mismatch.written = changed_words(own.before, own.after);
  mismatch.reference_written = changed_words(expected.before, expected.after);
  if (own.after.size() != expected.after.size()) {
    return Fault{fmt::format("the variable {} has {} bytes, expected {}", name, own.after.size(),
                             expected.after.size()),
                 mismatch};
  }
  const UntypedDifference difference =
      untyped_difference(own.after, expected.after, for_float_, for_double_);
  if (difference.words == 0) return std::nullopt;
  mismatch.differing = difference.words;
  return Fault{
      fmt::format("the variable {} is {}{}, expected {}", name, difference.value,
                  own.after.size() > 4 ? fmt::format(" at byte {}", difference.first_byte) : "",
                  difference.expected),
      mismatch};
}

std::optional<Fault> VariableReference::find_fault(const UserKernel& kernel,
                                                   const std::vector<std::string>& only) {
  if (!changes_) return std::nullopt;
  const std::vector<bool> is_changed = changed(kernel);
  for (std::size_t i = 0; i < is_changed.size(); ++i) {
    const UserKernel::Global& global = kernel.globals()[i];
    const auto expected = changes_->find(global.name);
    // A variable that neither launch changes may start from another value in each variant.
    if (!is_changed[i] && expected == changes_->end()) continue;
    if (!only.empty() && std::ranges::count(only, global.name) == 0) continue;
    const Change own = read(global);
    const Change unchanged{own.before, own.before};
    if (auto fault =
            compare(global.name, own, expected != changes_->end() ? expected->second : unchanged))
      return fault;
  }
  return std::nullopt;
}

}  // namespace launchtune
