#include "results/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace launchtune {

std::string_view name_of(Status status) {
  constexpr std::array kNames{"ok",           "planned", "not_measured", "unlaunchable", "compile_error",
                              "wrong_result", "crashed", "timed_out"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view name_of(AboveKnee above) {
  constexpr std::array kNames{"hurts", "flat", "nothing_higher"};
  return kNames.at(static_cast<std::size_t>(above));
}

std::string_view name_of(RunKind kind) {
  constexpr std::array kNames{"run", "plan", "bench"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Mechanism mechanism) {
  constexpr std::array kNames{"none", "maxrregcount", "maxrregcount_over_bounds", "min_blocks"};
  return kNames.at(static_cast<std::size_t>(mechanism));
}

std::optional<std::int64_t> Row::spill_stores() const {
  return resources && resources->knows_spills() ? std::optional(resources->spill_store_bytes) : std::nullopt;
}

std::optional<std::int64_t> Row::spill_loads() const {
  return spill_stores() ? std::optional(resources->spill_load_bytes) : std::nullopt;
}

Mechanism Row::mechanism() const {
  if (maxrregcount && std::ranges::find(flags, kOverrideFlag) != flags.end())
    return Mechanism::maxrregcount_over_bounds;
  if (min_blocks) return Mechanism::min_blocks;
  return maxrregcount ? Mechanism::maxrregcount : Mechanism::none;
}

std::string_view name_of(StepState state) {
  constexpr std::array kNames{"confirmed", "unconfirmed", "did_not_take", "failed"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view name_of(LadderShape shape) {
  constexpr std::array kNames{"saturates", "rising", "slower"};
  return kNames.at(static_cast<std::size_t>(shape));
}

std::size_t count_rows(const Run& run) {
  std::size_t rows = 0;
  for (const Sweep& sweep : run.sweeps) rows += sweep.rows.size();
  return rows;
}

void add_warning(std::vector<std::string>& warnings, std::string warning) {
  if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(std::move(warning));
}

std::string label_of(const Sweep& sweep) {
  return sweep.problem.empty() ? sweep.kernel : sweep.kernel + " " + to_text(sweep.problem);
}

Settings sorted(Settings settings) {
  std::ranges::sort(settings);
  return settings;
}

const Sweep* find_sweep(const Run& run, const std::string& kernel, Settings problem) {
  problem = sorted(std::move(problem));
  const auto found = std::ranges::find_if(
      run.sweeps, [&](const Sweep& sweep) { return sweep.kernel == kernel && sorted(sweep.problem) == problem; });
  return found != run.sweeps.end() ? &*found : nullptr;
}

std::optional<std::size_t> find_row(const Sweep& sweep, const Row& like) {
  const Settings parameters = sorted(like.parameters);
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const Row& row = sweep.rows[i];
    if (row.block == like.block && row.limit() == like.limit() && sorted(row.parameters) == parameters) return i;
  }
  return std::nullopt;
}

std::string to_text(const Datum& datum) {
  std::string text = std::visit([](const auto& value) { return fmt::format("{}", value); }, datum);
  // As a macro, 2.0 must stay a floating literal.
  if (std::holds_alternative<double>(datum) && text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

std::string to_text(const Settings& settings) {
  std::string text;
  for (const auto& [name, datum] : settings)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_text(datum));
  return text;
}

}  // namespace launchtune
