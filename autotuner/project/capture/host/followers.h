// The arguments and macros that a program may have derived from its block or its size.
#pragma once

#include "project/capture/host/config_text.h"

namespace launchtune {

/// A whole number among a launch's arguments.
struct IntegerField {
  FieldPlace place;
  std::size_t offset = 0;
  Scalar scalar = Scalar::i32;
  std::string name;

  [[nodiscard]] std::int64_t value_in(const SeenLaunch& launch) const;
};

std::vector<IntegerField> integer_fields(const std::vector<Argument>& arguments);

/// Whether the captured launch and all the program's others of that kernel are so.
bool holds_for_all(const Snapshot& snapshot, const std::function<bool(const SeenLaunch&)>& holds);

/// The rule with each argument in turn that may follow the block.
std::vector<LaunchRule> with_following_argument(const LaunchRule& rule, const Draft& draft);

/// The rule with each macro or template argument in turn whose value is a side of the block.
std::vector<LaunchRule> with_following_macro(const LaunchRule& rule, const Draft& draft);

}  // namespace launchtune
