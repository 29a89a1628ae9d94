#include "results/analysis/rejections.h"

#include <fmt/core.h>

#include <algorithm>

namespace launchtune {
namespace {

/// The row may well be right, and the check too strict for it.
bool may_be_valid(Cause cause) {
  return cause == Cause::rounding || cause == Cause::any_order || cause == Cause::random_numbers;
}

}  // namespace

std::string describe_cause(const Rejection& rejection) {
  switch (rejection.cause) {
    case Cause::rounding:
      return "an error of the size of rounding in " + rejection.output;
    case Cause::any_order:
      return "another order of the same values in " + rejection.output;
    case Cause::random_numbers:
      return fmt::format(
          "other values of the same distribution in {}, as when random numbers follow the thread",
          rejection.output);
    case Cause::race:
      return "a race";
    case Cause::unwritten_shared_memory:
      return "a read of shared memory before it is written, through a race or a partly filled "
             "array";
    case Cause::invalid_access:
      return "an access out of bounds";
    default:
      return "a wrong result that only other input data shows";
  }
}

std::string remedy_for(const Rejection& rejection) {
  switch (rejection.cause) {
    case Cause::rounding:
      return fmt::format(
          "if that is acceptable, `tolerance: {{absolute: {:g}, relative: {:g}}}` would pass",
          rejection.tolerance.absolute, rejection.tolerance.relative);
    case Cause::any_order:
      return fmt::format("if any order is valid, give {} `check: unordered`", rejection.output);
    case Cause::random_numbers:
      return fmt::format(
          "if valid output depends on the block, give {} `check: sum` and `tolerance: {{relative: "
          "0.01}}`, or seed the generator by element",
          rejection.output);
    case Cause::race:
      return "add the missing __syncthreads() or atomic operation";
    case Cause::unwritten_shared_memory:
      return "make every block size fill the array, and call __syncthreads() before reading it";
    case Cause::invalid_access:
      return "check the kernel's bounds tests and the sizes of its shared arrays, and the config's "
             "`count`";
    default:
      return "check that every block size reads all of the input";
  }
}

std::vector<RejectedRows> group_rejections(const Sweep& sweep) {
  std::vector<RejectedRows> groups;
  for (const Row& row : sweep.rows) {
    if (!row.rejection) continue;
    const Rejection& own = *row.rejection;
    auto group = std::ranges::find_if(groups, [&](const RejectedRows& each) {
      return each.rejection.cause == own.cause &&
             (!may_be_valid(own.cause) || each.rejection.output == own.output);
    });
    if (group == groups.end()) group = groups.insert(group, {own});
    Tolerance& tolerance = group->rejection.tolerance;
    tolerance = {std::max(tolerance.absolute, own.tolerance.absolute),
                 std::max(tolerance.relative, own.tolerance.relative)};
    ++group->count;
  }
  std::ranges::stable_sort(groups, std::greater(), &RejectedRows::count);
  return groups;
}

bool assumes_its_block(const Sweep& sweep) {
  const Dim3& own = sweep.rows[sweep.baseline].configuration.block;
  bool unexplained = false;
  for (const Row& row : sweep.rows) {
    if (row.configuration.block == own) continue;
    if (row.status == Status::ok || row.status == Status::not_measured) return false;
    if (row.rejection && may_be_valid(row.rejection->cause)) return false;
    const bool failed = row.status == Status::wrong_result || row.status == Status::crashed ||
                        row.status == Status::timed_out;
    if (failed && (!row.rejection || row.rejection->cause == Cause::skipped_input))
      unexplained = true;
  }
  return unexplained;
}

}  // namespace launchtune
