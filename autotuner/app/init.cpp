#include "app/init.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/setup.h"
#include "base/signals.h"
#include "base/text.h"
#include "plan/space/architecture.h"
#include "project/init/config_writer.h"
#include "project/init/t1.h"

namespace launchtune {
namespace {

void keep_named(const InitOptions& options, std::vector<FoundKernel>& kernels) {
  const Location where = Location::of_file(options.source);
  if (kernels.empty())
    throw InputError(
        where, "it has no kernel",
        "Give the file that defines a __global__ function, and any macro that it needs with -D.");
  std::vector<std::string> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &FoundKernel::name);
  for (const std::string& name : options.kernels) {
    if (std::ranges::count(names, name) == 0)
      throw InputError(where, fmt::format("it has no kernel {}", quote(name)),
                       suggest(name, names));
  }
  std::erase_if(kernels, [&](const FoundKernel& each) {
    return !options.kernels.empty() && std::ranges::count(options.kernels, each.name) == 0;
  });
}

DraftedConfig draft_from_source(const InitOptions& options, const fs::path& config,
                                const Feedback& feedback) {
  const ProjectSource source = find_build(options.source, options.project, feedback);
  const std::string arch = normal_architecture_name(options.arch);
  limits_of_architecture(arch, Location::of_file("--arch"));
  Unit unit = make_unit(source, options.project, arch);
  catch_stop_signals();
  BuildQueue queue = make_build_queue({}, source.toolkit());
  if (!queue.toolchain().nvcc.empty()) unit.compiler = CompilerChoice::nvcc;
  std::vector<FoundKernel> kernels = inspect_source(unit, queue);
  const bool has_several = kernels.size() > 1;
  keep_named(options, kernels);
  ConfigHead head = head_for(source, options.project, arch);
  if (const auto cap = typed_flags(options.project).cap)
    head.flags.push_back("-maxrregcount=" + *cap);
  return {write_config(head, kernels, has_several, config), counted(kernels.size(), "kernel")};
}

DraftedConfig draft_from_t1(const InitOptions& options, const fs::path& config,
                            const Feedback& feedback) {
  const Conversion conversion = convert_t1(
      options.source, config, head_for({{}, options.project.database}, options.project, ""));
  for (const std::string& loss : conversion.losses)
    feedback.notice("not carried over: " + printable(loss));
  if (std::error_code ignored; !fs::exists(conversion.source, ignored))
    feedback.notice(
        printable(fmt::format("its source, {}, is not there yet", conversion.source.string())));
  return {
      conversion.config,
      conversion.configurations ? counted(*conversion.configurations, "configuration") : "1 kernel",
      conversion.configurations > 500};
}

}  // namespace

DraftedConfig draft_config(const InitOptions& options, const Feedback& feedback) {
  check_regular_file(options.source, {});
  const bool to_file = options.out != "-";
  const fs::path config =
      options.out.empty() ? fs::path(options.source).replace_extension(".yaml") : options.out;
  if (to_file && is_same_file(config, options.source))
    throw InputError(Location::of_file(config), "this is the source itself",
                     "Name a YAML file with --out.");
  if (std::error_code ignored; to_file && !options.force && fs::exists(config, ignored))
    throw InputError(Location::of_file(config), "this file exists",
                     "Choose another with --out, or replace it with --force.");

  DraftedConfig drafted = lower_case(options.source.extension().string()) == ".json"
                              ? draft_from_t1(options, config, feedback)
                              : draft_from_source(options, config, feedback);
  if (!to_file) return drafted;

  write_file(config, drafted.text, Durability::lasting);
  drafted.file = config;
  return drafted;
}

}  // namespace launchtune
