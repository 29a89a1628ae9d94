#include "project/capture/host/launch_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/text.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

std::string expression_text(const std::string& expression) {
  return contains(expression, ",") ? '"' + expression + '"' : expression;
}

std::string grid_line(const LaunchRule& rule, const SeenLaunch& launch) {
  const std::size_t sides = dimensions_of(launch.block);
  const bool counts_threads =
      dimensions_of(launch.grid) <= sides && rule.divisors == grid_rules(launch)[0].divisors;
  std::vector<std::string> extent;
  for (std::size_t axis = 0;
       axis < (counts_threads ? sides : std::max(dimensions_of(launch.grid), sides)); ++axis) {
    const std::string& divisor = rule.divisors.at(axis);
    const std::string& size = rule.sizes.at(axis);
    extent.push_back(expression_text(
        counts_threads || divisor.empty() ? size : fmt::format("ceil_div({}, {})", size, divisor)));
  }
  while (!counts_threads && extent.size() > 1 && extent.back() == "1") extent.pop_back();
  return yaml_line(
      fmt::format("    {}: [{}]", counts_threads ? "threads" : "grid", join(extent, ", ")),
      !rule.why_one_block.empty() ? "no rule held for another block"
      : rule.is_shown             ? "the rule that held: " + rule.description
                      : "check: the output is too weak a test to show that " + rule.description);
}

std::string listed_values(const IntegerAxis& axis, const std::vector<Configuration>& all) {
  std::set<int> values;
  for (const Configuration& each : all) {
    if (const std::optional<int> value = each.*axis.value) values.insert(*value);
  }
  if (values.empty()) return "";
  return yaml_line(fmt::format("  {}: [none, {}]", axis.key, fmt::join(values, ", ")));
}

std::string limits_line(const Snapshot& snapshot) {
  const ContextLimits& limits = snapshot.launch.limits;
  std::vector<std::string> own;
  if (limits.stack_bytes > kDefaultStackBytes)
    own.push_back(fmt::format("stack: {}", limits.stack_bytes));
  if (snapshot.uses_heap && limits.heap_bytes != kDefaultHeapBytes)
    own.push_back(fmt::format("heap: {}", limits.heap_bytes));
  return own.empty() ? ""
                     : yaml_line(fmt::format("    limits: {{{}}}", join(own, ", ")),
                                 "the program's, in bytes");
}

template <std::size_t Count>
std::string flags_text(const char* key, unsigned flags,
                       const std::array<const char*, Count>& names) {
  std::vector<std::string> set;
  for (std::size_t bit = 0; bit < Count; ++bit) {
    if ((flags >> bit & 1) != 0 && *names.at(bit) != 0) set.emplace_back(names.at(bit));
  }
  return set.empty() ? "" : fmt::format(", {}: [{}]", key, join(set, ", "));
}

std::string sampling_text(const Texture& texture) {
  if (texture.is_surface) return ", surface: true";
  std::vector<std::string> modes;
  modes.reserve(texture.address_modes.size());
  for (const unsigned mode : texture.address_modes) modes.emplace_back(kAddressModes.at(mode));
  std::string text = fmt::format(", address_mode: [{}], filter: {}", join(modes, ", "),
                                 texture.interpolates ? "linear" : "point");
  if (texture.border != std::array<float, 4>{})
    text += fmt::format(", border: [{}]", fmt::join(texture.border, ", "));
  return text + flags_text("flags", texture.flags, kTextureFlags);
}

}  // namespace

std::string swept_launch_lines(const Draft& draft) {
  const LaunchRule& rule = draft.rule;
  std::vector<std::string> blocks(draft.blocks.size());
  std::ranges::transform(draft.blocks, blocks.begin(), describe_block);
  std::string text = yaml_line("  block: " + (blocks.empty() ? "auto" : yaml_list(blocks)),
                               blocks.empty()        ? "or a list, such as [64, 128, 256]"
                               : !draft.only.empty() ? "those of the finalists"
                               : blocks.size() > 1   ? "of the kind that passed the trials"
                                                     : "could not vary the block");
  if (!draft.only.empty())
    return text + listed_values(kMaxnregAxis, draft.only) + listed_values(kWavesAxis, draft.only);
  if (rule.takes_any_grid) {
    text +=
        yaml_line(draft.snapshot.launch.mode.cooperative ? "  waves: [none, 1]" : "  waves: auto",
                  "the kernel was right in other grids too");
  }
  if (!rule.clusters.empty())
    text += yaml_line(fmt::format("  cluster: [none, {}]", fmt::join(rule.clusters, ", ")),
                      "these were right too");
  return text;
}

std::string launch_lines(const Draft& draft) {
  const LaunchRule& rule = draft.rule;
  const SeenLaunch& launch = draft.snapshot.launch;
  std::vector<std::string> sizes;
  sizes.reserve(rule.problem.size());
  for (const auto& [name, value] : rule.problem)
    sizes.push_back(fmt::format("{}: {}", name, value));
  std::string text = sizes.empty()
                         ? ""
                         : yaml_line(fmt::format("    problem: {{{}}}", join(sizes, ", ")),
                                     "the data is for this size alone");
  text += grid_line(rule, launch);
  if (launch.shared_bytes > 0)
    text += yaml_line("    shared_bytes: " + rule.shared_bytes,
                      fmt::format("it was {}", launch.shared_bytes));
  if (launch.mode.is_clustered() && !draft.snapshot.facts.cluster)
    text += yaml_line("    cluster: " + describe_block(launch.mode.cluster));
  if (launch.mode.cooperative) text += yaml_line("    cooperative: true");
  text += limits_line(draft.snapshot);
  const int cap = draft.source ? draft.source->cap.value_or(0) : 0;
  return text + yaml_line(fmt::format("    baseline: {{block: {}{}}}", describe_block(launch.block),
                                      cap > 0 ? fmt::format(", maxrregcount: {}", cap) : ""),
                          "the captured launch, with a grid of " + describe_block(launch.grid));
}

std::string texture_lines(const Snapshot& snapshot) {
  std::string text;
  for (const auto& [texture, address, obstacle] : snapshot.textures) {
    const std::uint64_t first = address;
    const std::uint64_t end = address + texture.bytes();
    const auto region = std::ranges::find_if(snapshot.regions, [&](const Region& each) {
      return !each.variable && each.range.holds(first) && end <= each.range.end();
    });
    if (region == snapshot.regions.end()) continue;  // its memory has been freed
    const std::size_t sides = texture.size[2] > 0 ? 3 : texture.size[1] > 0 ? 2 : 1;
    text += fmt::format(
        "      - {{handle: {}, buffer: {}, layout: {}, texel: {}, channels: {}, size: [{}]",
        texture.handle, yaml_text(region->name),
        kTextureLayouts.at(static_cast<std::size_t>(texture.layout)), name_of(texture.scalar),
        texture.channels, fmt::join(std::span(texture.size).first(sides), ", "));
    if (address > region->range.address)
      text += fmt::format(", offset: {}", address - region->range.address);
    if (texture.layout == Texture::Layout::pitched)
      text += fmt::format(", pitch: {}", texture.pitch);
    text += flags_text("array_flags", texture.array_flags, kArrayFlags) + sampling_text(texture) +
            "}\n";
  }
  return text.empty() ? "" : "    textures:\n" + text;
}

}  // namespace launchtune
