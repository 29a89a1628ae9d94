#include <fmt/core.h>

#include "base/text.h"
#include "spec/sections.h"

namespace launchtune {
namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

/// A number that may end in one of the units, each with its factor.
double quantity(const Node& node, std::string_view what, Units units) {
  std::string_view text = trim(node.as_text(what));
  double factor = 1;
  for (const auto& [unit, size] : units) {
    if (!text.ends_with(unit)) continue;
    text.remove_suffix(unit.size());
    factor = size;
    break;
  }
  return factor * Expression(text, node.where, Scope(), 0).number({});
}

}  // namespace

MeasureSpec parse_measure(const Node& node) {
  node.expect_keys("measure", {"cache", "timeout", "knee_tolerance", "min_samples"});
  MeasureSpec spec;
  if (const Node* cache = node.find("cache")) spec.cold = cache->as_choice("measure.cache", {"cold", "warm"}) == 0;
  if (const Node* timeout = node.find("timeout")) {
    spec.timeout_s = quantity(*timeout, "measure.timeout", {{"ms", 1e-3}, {"min", 60}, {"s", 1}});
    if (spec.timeout_s < 0.01 || spec.timeout_s > 86400) {
      throw InputError(timeout->where, fmt::format("a timeout of {} seconds is out of range", spec.timeout_s),
                       "Give between 10ms and a day, such as 10, 10s or 500ms.");
    }
  }
  if (const Node* tolerance = node.find("knee_tolerance")) {
    spec.knee_tolerance = quantity(*tolerance, "measure.knee_tolerance", {{"%", 0.01}});
    if (spec.knee_tolerance < 0 || spec.knee_tolerance >= 1) {
      throw InputError(tolerance->where,
                       fmt::format("a knee tolerance of {:g}% is out of range", 100 * spec.knee_tolerance),
                       "Give a fraction below 1, or a percentage: 0.02 or 2%.");
    }
  }
  if (const Node* samples = node.find("min_samples")) {
    spec.min_samples =
        parse_expression(*samples, "measure.min_samples", Scope(), 0).integer({}, "min_samples", 1, 1000);
  }
  return spec;
}

}  // namespace launchtune
