#include "results/report/changes.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/word_list.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

struct Differences {
  std::vector<Difference> found;

  void add(const char* what, const std::string& before, const std::string& after) {
    if (before != after) found.push_back({what, printable(before), printable(after)});
  }
  void add(const char* what, std::int64_t before, std::int64_t after) {
    add(what, std::to_string(before), std::to_string(after));
  }
};

/// Where both runs can tell, a change to another kernel of the same file does not count.
std::pair<std::string, std::string> codes_of(const Spot& before, const Spot& after) {
  const std::string& was = before.row().resources->code_hash;
  const std::string& is = after.row().resources->code_hash;
  const std::optional<Origin>& from = before.sweep->origin;
  const std::optional<Origin>& to = after.sweep->origin;
  if (!from || !to || !from->kernel_hashes.contains(was) || !to->kernel_hashes.contains(is))
    return {was, is};
  return {from->kernel_hashes.at(was), to->kernel_hashes.at(is)};
}

}  // namespace

std::vector<Difference> machine_differences(const Run& before, const Run& after) {
  Differences all;
  all.add("GPU", before.environment.gpu, after.environment.gpu);
  all.add("architecture", before.environment.arch, after.environment.arch);
  all.add("driver", before.environment.driver, after.environment.driver);
  all.add("toolkit", before.environment.toolkit, after.environment.toolkit);
  all.add("launchtune", before.environment.launchtune, after.environment.launchtune);
  return all.found;
}

std::vector<Difference> spot_differences(const Spot& before, const Spot& after) {
  const Row& was = before.row();
  const Row& is = after.row();
  Differences all;
  if (before.run->kind == after.run->kind)
    all.add("configuration", describe_spot(before), describe_spot(after));
  if (was.resources && is.resources) {
    all.add("registers", was.resources->registers, is.resources->registers);
    all.add("spill stores", was.resources->spill_store_bytes, is.resources->spill_store_bytes);
    all.add("spill loads", was.resources->spill_load_bytes, is.resources->spill_load_bytes);
    all.add("local bytes", was.resources->local_bytes, is.resources->local_bytes);
    all.add("static shared bytes", was.resources->static_shared_bytes,
            is.resources->static_shared_bytes);
    const auto [code_before, code_after] = codes_of(before, after);
    all.add("code", code_before, code_after);
  }
  if (before.step == nullptr && after.step == nullptr) {
    all.add("dynamic shared bytes", was.dynamic_shared_bytes, is.dynamic_shared_bytes);
    if (was.residency && is.residency)
      all.add("occupancy", describe_occupancy(was.residency->occupancy),
              describe_occupancy(is.residency->occupancy));
  }
  if (was.configuration.block == is.configuration.block)
    all.add("grid", describe_block(was.grid), describe_block(is.grid));
  const Sweep& from = *before.sweep;
  const Sweep& to = *after.sweep;
  if (from.verdict && to.verdict)
    all.add("knee", describe_occupancy(from.verdict->knee_occupancy),
            describe_occupancy(to.verdict->knee_occupancy));
  all.add("source", from.source_hash, to.source_hash);
  if (from.outputs && to.outputs) all.add("inputs", from.outputs->inputs, to.outputs->inputs);
  all.add("card", from.gpu_uuid, to.gpu_uuid);
  return all.found;
}

std::string describe_differences(const std::vector<Difference>& differences) {
  std::vector<std::string> parts;
  parts.reserve(differences.size());
  for (const auto& [what, before, after] : differences) {
    const bool is_hash = is_one_of(what, "code source inputs card");
    parts.push_back(is_hash                   ? "the " + what
                    : what == "configuration" ? fmt::format("({}) -> ({})", before, after)
                                              : fmt::format("{} {} -> {}", what, before, after));
  }
  return join(parts, ", ");
}

std::string describe_spot(const Spot& spot) {
  if (spot.sweep->shipped && spot.sweep->shipped->row == spot.index)
    return describe_shipped(*spot.sweep);
  const std::string row = describe_row(spot.row());
  return spot.step != nullptr
             ? fmt::format("{}, held to {}", row, counted(spot.step->blocks_per_sm, "block"))
             : row;
}

std::string describe_shift(double ratio) {
  const double tenths = std::round(1000 * (ratio - 1));
  return fmt::format("{:+.1f}%", tenths == 0 ? 0 : tenths / 10);
}

std::string describe_commit(const std::string& commit) {
  constexpr std::size_t kDigits = 12;
  const std::size_t suffix = std::min(commit.find('-'), commit.size());
  return printable(suffix > kDigits && commit.find_first_not_of("0123456789abcdef") >= suffix
                       ? commit.substr(0, kDigits) + commit.substr(suffix)
                       : commit);
}

}  // namespace launchtune
