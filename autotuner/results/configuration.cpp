#include "results/configuration.h"

#include <fmt/core.h>

#include <algorithm>

namespace launchtune {

std::string to_text(const Datum& datum) {
  std::string text = std::visit([](const auto& value) { return fmt::format("{}", value); }, datum);
  // As a macro, 2.0 must stay a floating literal.
  if (std::holds_alternative<double>(datum) && text.find_first_of(".en") == std::string::npos)
    text += ".0";
  return text;
}

std::string to_text(const Settings& settings) {
  std::string text;
  for (const auto& [name, datum] : settings)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_text(datum));
  return text;
}

Settings sorted(Settings settings) {
  std::ranges::sort(settings);
  return settings;
}

std::string_view name_of(Mechanism mechanism) {
  constexpr std::array kNames{"none", "maxrregcount", "maxrregcount_over_bounds", "min_blocks",
                              "maxnreg"};
  return kNames.at(static_cast<std::size_t>(mechanism));
}

bool overrides_bounds(const std::vector<std::string>& flags) {
  return std::ranges::find(flags, kOverrideFlag) != flags.end();
}

Mechanism BuiltInAxes::mechanism() const {
  if (maxnreg) return Mechanism::maxnreg;
  if (over_bounds) return Mechanism::maxrregcount_over_bounds;
  if (min_blocks) return Mechanism::min_blocks;
  return maxrregcount ? Mechanism::maxrregcount : Mechanism::none;
}

bool BuiltInAxes::sets_attribute() const {
  return std::ranges::any_of(launch_attributes(), [&](const IntegerAxis& axis) {
    return (this->*axis.value).has_value();
  });
}

BuiltInAxes BuiltInAxes::register_limit() const {
  BuiltInAxes limit = *this;
  limit.block = {1, 1, 1};
  for (const IntegerAxis& axis : launch_attributes()) (limit.*axis.value).reset();
  return limit;
}

std::partial_ordering Configuration::operator<=>(const Configuration& other) const {
  const std::partial_ordering order = BuiltInAxes::operator<=>(other);
  if (std::is_neq(order) || parameters == other.parameters) return order;
  return sorted(parameters) <=> sorted(other.parameters);
}

Configuration Configuration::without_register_limit() const {
  Configuration rest = shape();
  for (const IntegerAxis& axis : launch_attributes()) rest.*axis.value = this->*axis.value;
  return rest;
}

Configuration Configuration::with_block(const Dim3& other) const {
  Configuration changed = *this;
  changed.block = other;
  return changed;
}

const std::vector<IntegerAxis>& launch_attributes() {
  static const std::vector<IntegerAxis> kAttributes = [] {
    std::vector<IntegerAxis> axes(kIntegerAxes.begin(), kIntegerAxes.end());
    std::erase_if(axes, [](const IntegerAxis& axis) {
      return axis.kind != IntegerAxis::Kind::launch_attribute;
    });
    return axes;
  }();
  return kAttributes;
}

}  // namespace launchtune
