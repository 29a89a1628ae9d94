#include "app/setup.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "project/export/winners.h"

namespace launchtune {

Spec load_selected(const SweepOptions& options) {
  Spec spec = load_spec(options.configs, {options.database, options.library});
  select_kernels(spec, options.kernels);
  override_search(spec, {options.budget, options.strategy, options.seed});
  return spec;
}

std::optional<Shard> parse_shard(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::vector<std::string_view> parts = split(text, '/');
  const Shard shard{parse_count(parts[0]).value_or(0), parse_count(parts.back()).value_or(0)};
  if (parts.size() == 2 && shard.number >= 1 && shard.number <= shard.count) return shard;
  throw InputError(Location::of_file("--shard"), fmt::format("{} is not a shard", quote(text)),
                   "Give I/N with I from 1 to N, such as 2/4.");
}

Thresholds parse_thresholds(const std::vector<std::string>& texts) {
  Thresholds thresholds;
  for (const std::string& text : texts) {
    const std::size_t sign = text.rfind('=');
    const double fraction =
        parse_threshold(text.substr(sign + 1), Location::of_file("--threshold"));
    (sign == std::string::npos ? thresholds.all.emplace()
                               : thresholds.by_kernel[text.substr(0, sign)]) = fraction;
  }
  return thresholds;
}

std::optional<Run> load_winners(const fs::path& path, const Feedback& feedback) {
  if (path.empty()) return std::nullopt;
  std::vector<std::string> notes;
  Run winners = winners_of(path, notes);
  for (const std::string& note : notes) feedback.notice(printable(note));
  return winners;
}

Toolkit toolkit_for(const Spec& spec, const Feedback& feedback) {
  const KernelSpec* first = nullptr;
  for (const KernelSpec& kernel : spec.kernels) {
    if (!kernel.compile.project) continue;
    if (first == nullptr) first = &kernel;
    if (kernel.compile.project->flags.nvcc == first->compile.project->flags.nvcc) continue;
    throw InputError(
        kernel.where,
        fmt::format("{} is built with a different nvcc than {}", kernel.name, first->name),
        "Tune them in separate runs, with --kernel.");
  }
  const fs::path wanted = first != nullptr ? first->compile.project->flags.nvcc : fs::path();
  Toolkit toolkit = find_toolkit(wanted);
  if (!wanted.empty() && !toolkit.nvcc.empty() && !is_same_file(wanted, toolkit.nvcc)) {
    feedback.notice(fmt::format(
        "the build's compiler is {}, but {} is used, so the code may differ from what you ship",
        wanted.string(), toolkit.nvcc.string()));
  }
  return toolkit;
}

BuildQueue make_build_queue(const SweepOptions& options, const Toolkit& toolkit) {
  return {find_toolchain(toolkit), options.no_cache ? fs::path() : CompileCache::default_folder(),
          options.jobs > 0 ? options.jobs : allowed_cores()};
}

std::string commit_of(const fs::path& config) {
  const std::optional<fs::path> git = find_in_path("git");
  if (!git) return "";
  try {
    const Finished finished = run_to_end({{*git, "--no-optional-locks", "describe", "--always",
                                           "--dirty", "--abbrev=40", "--exclude=*"},
                                          fs::absolute(config).parent_path()});
    return finished.status == 0 ? std::string(split(trim(finished.output), '\n').back()) : "";
  } catch (const std::runtime_error&) {
    return "";  // a run is saved without it, also after a signal
  }
}

}  // namespace launchtune
