#include <fmt/core.h>

#include "base/text.h"
#include "plan/spec/sections.h"
#include "results/run.h"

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

LadderMode parse_ladder(const Node& node) {
  if (node.is_word("true") || node.is_word("on")) return LadderMode::automatic;
  if (node.is_word("false")) return LadderMode::off;
  return static_cast<LadderMode>(node.as_choice("measure.ladder", {"auto", "full", "off"}));
}

}  // namespace

double parse_threshold(const std::string& text, const Location& where) {
  const double fraction =
      quantity({.kind = Node::Kind::scalar, .where = where, .text = text}, "", {{"%", 0.01}});
  // A bare 3 is far likelier to mean 3% than 300%, and would open the gate unseen.
  if (fraction >= 0 &&
      (fraction < 1 || (trim(text).ends_with('%') && fraction <= kLargestThreshold)))
    return fraction;
  throw InputError(where, fmt::format("a threshold of {:g}% is out of range", 100 * fraction),
                   "Give a percentage, or a fraction below 1: 3% or 0.03.");
}

ContextLimits parse_limits(const Node& node) {
  node.expect_keys("limits", {"stack", "heap"});
  const auto read = [&](const char* key, std::int64_t most, std::int64_t& bytes) {
    const Node* given = node.find(key);
    if (given == nullptr) return;
    const double size = quantity(*given, key, {{"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}});
    if (size >= 0 && size <= static_cast<double>(most)) {
      bytes = static_cast<std::int64_t>(size);
      return;
    }
    throw InputError(
        given->where, fmt::format("a {} of {:g} bytes is out of range", key, size),
        fmt::format("Give up to {}, as bytes or such as 16KiB.", describe_bytes(most)));
  };
  ContextLimits limits;
  read("stack", 512 << 10, limits.stack_bytes);
  read("heap", std::int64_t{1} << 40, limits.heap_bytes);
  return limits;
}

MeasureSpec parse_measure(const Node& node) {
  node.expect_keys("measure", {"cache", "timeout", "knee_tolerance", "min_samples", "ladder",
                               "diagnosis", "metrics", "regression_threshold"});
  MeasureSpec spec;
  if (const Node* cache = node.find("cache"))
    spec.cache =
        static_cast<CacheState>(cache->as_choice("measure.cache", {"cold", "warm", "dirty"}));
  if (const Node* timeout = node.find("timeout")) {
    spec.timeout_s = quantity(*timeout, "measure.timeout", {{"ms", 1e-3}, {"min", 60}, {"s", 1}});
    if (spec.timeout_s < 0.01 || spec.timeout_s > 86400) {
      throw InputError(timeout->where,
                       fmt::format("a timeout of {} seconds is out of range", spec.timeout_s),
                       "Give between 10ms and a day, such as 10, 10s or 500ms.");
    }
  }
  if (const Node* tolerance = node.find("knee_tolerance")) {
    spec.knee_tolerance = quantity(*tolerance, "measure.knee_tolerance", {{"%", 0.01}});
    if (spec.knee_tolerance < 0 || spec.knee_tolerance >= 1) {
      throw InputError(
          tolerance->where,
          fmt::format("a knee tolerance of {:g}% is out of range", 100 * spec.knee_tolerance),
          "Give a fraction below 1, or a percentage: 0.02 or 2%.");
    }
  }
  if (const Node* threshold = node.find("regression_threshold"))
    spec.regression_threshold =
        parse_threshold(threshold->as_text("measure.regression_threshold"), threshold->where);
  if (const Node* samples = node.find("min_samples")) {
    spec.min_samples = parse_expression(*samples, "measure.min_samples", Scope(), 0)
                           .integer({}, "min_samples", 1, 1000);
  }
  if (const Node* ladder = node.find("ladder")) spec.ladder = parse_ladder(*ladder);
  if (const Node* diagnosis = node.find("diagnosis"))
    spec.diagnosis = diagnosis->as_flag("measure.diagnosis");
  if (const Node* metrics = node.find("metrics")) {
    for (const Node* metric : metrics->as_list())
      spec.metrics.push_back({std::string(trim(metric->as_text("a metric"))), metric->where});
    if (!spec.diagnosis && !spec.metrics.empty()) {
      throw InputError(metrics->where, "metrics are read with the diagnosis, which is off",
                       "Remove `diagnosis: false` or `metrics`.");
    }
  }
  return spec;
}

void override_measure(Spec& spec, const MeasureOverrides& overrides) {
  for (KernelSpec& kernel : spec.kernels) {
    MeasureSpec& measure = kernel.measure;
    measure.ladder = overrides.ladder.value_or(measure.ladder);
    for (const std::string& name : overrides.metrics)
      measure.metrics.push_back({name, Location::of_file("--metric")});
    measure.diagnosis =
        (measure.diagnosis || !overrides.metrics.empty()) && !overrides.no_diagnosis;
  }
}

}  // namespace launchtune
