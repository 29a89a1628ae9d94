#include "results/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

namespace launchtune {

std::string_view name_of(Status status) {
  constexpr std::array kNames{"ok",           "planned",       "not_measured",
                              "unlaunchable", "compile_error", "wrong_result",
                              "crashed",      "timed_out"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view name_of(AboveKnee above) {
  constexpr std::array kNames{"hurts", "flat", "nothing_higher"};
  return kNames.at(static_cast<std::size_t>(above));
}

std::string_view name_of(CacheState cache) {
  constexpr std::array kNames{"cold", "warm", "dirty"};
  return kNames.at(static_cast<std::size_t>(cache));
}

std::string_view name_of(RunKind kind) {
  constexpr std::array kNames{"run", "plan", "bench"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::optional<std::int64_t> Row::spill_stores() const {
  return resources && resources->knows_spills() ? std::optional(resources->spill_store_bytes)
                                                : std::nullopt;
}

std::optional<std::int64_t> Row::spill_loads() const {
  return spill_stores() ? std::optional(resources->spill_load_bytes) : std::nullopt;
}

std::string_view name_of(StepState state) {
  constexpr std::array kNames{"confirmed", "unconfirmed", "did_not_take", "failed"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view name_of(LadderShape shape) {
  constexpr std::array kNames{"saturates", "rising", "slower"};
  return kNames.at(static_cast<std::size_t>(shape));
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &utc));
  return text.data();
}

std::size_t count_rows(const Run& run) {
  std::size_t rows = 0;
  for (const Sweep& sweep : run.sweeps) rows += sweep.rows.size();
  return rows;
}

void add_warning(std::vector<std::string>& warnings, std::string warning) {
  if (std::ranges::find(warnings, warning) == warnings.end())
    warnings.push_back(std::move(warning));
}

const Sweep* sweep_named(const Run& run, const std::string& name) {
  const auto found = std::ranges::find(run.sweeps, name, &Sweep::kernel);
  return found != run.sweeps.end() ? &*found : nullptr;
}

std::string label_of(const std::string& kernel, const Settings& problem) {
  return problem.empty() ? kernel : kernel + " " + to_text(problem);
}

const Sweep* find_sweep(const Run& run, const std::string& kernel, Settings problem) {
  problem = sorted(std::move(problem));
  const auto found = std::ranges::find_if(run.sweeps, [&](const Sweep& sweep) {
    return sweep.kernel == kernel && sorted(sweep.problem) == problem;
  });
  return found != run.sweeps.end() ? &*found : nullptr;
}

std::optional<std::size_t> find_row(const Sweep& sweep, const Configuration& configuration) {
  const auto found = std::ranges::find(sweep.rows, configuration, &Row::configuration);
  if (found == sweep.rows.end()) return std::nullopt;
  return found - sweep.rows.begin();
}

std::vector<IntegerAxis> axes_of(const Run& run) {
  std::vector<IntegerAxis> axes;
  for (const IntegerAxis& axis : kIntegerAxes) {
    const auto sets_it = [&](const Row& row) {
      return (row.configuration.*axis.value).has_value();
    };
    const auto uses_it = [&](const Sweep& sweep) {
      return std::ranges::any_of(sweep.rows, sets_it);
    };
    if (axis.is_in_format_1 || std::ranges::any_of(run.sweeps, uses_it)) axes.push_back(axis);
  }
  return axes;
}

}  // namespace launchtune
