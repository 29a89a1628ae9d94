#include "results/analysis/merge.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "results/analysis/scaling.h"
#include "results/identity.h"

namespace launchtune {
namespace {

std::string name_of(const Shard& shard) { return fmt::format("{}/{}", shard.number, shard.count); }

std::optional<std::string> mismatch(const Run& first, const Identity& suite, const Run& other) {
  if (first.shard->count != other.shard->count)
    return fmt::format("it is one of {} shards, not of {}", other.shard->count, first.shard->count);
  if (auto found = suite_difference(suite, identity_of(other))) return found;
  if (first.shard->suite_sweeps != other.shard->suite_sweeps ||
      first.environment.sms != other.environment.sms)
    return "its GPU has another number of SMs, or its suite another number of sweeps";
  if (!first.commit.empty() && !other.commit.empty() && first.commit != other.commit)
    return fmt::format("its commit is {}, not {}", printable(other.commit),
                       printable(first.commit));
  return std::nullopt;
}

void check_one_suite(const std::vector<ShardFile>& shards) {
  const Identity suite = identity_of(shards[0].run);
  std::map<std::string, std::pair<const ShardFile*, std::string>> sources;
  for (const ShardFile& shard : shards) {
    const auto refuse = [&](const ShardFile& other, const std::string& difference) {
      throw InputError(
          Location::of_file(shard.name),
          fmt::format("this shard does not belong with {}: {}", printable(other.name), difference),
          "Run every shard from the same checkout, with the same options, on one model of GPU.");
    };
    if (const auto found = mismatch(shards[0].run, suite, shard.run)) refuse(shards[0], *found);
    for (const Sweep& sweep : shard.run.sweeps) {
      const auto& [first, hash] =
          sources.try_emplace(sweep.kernel, &shard, sweep.source_hash).first->second;
      if (hash != sweep.source_hash)
        refuse(*first, fmt::format("the source of {} differs", printable(sweep.kernel)));
    }
  }
}

/// They are in the order of their numbers.
void check_each_once(const std::vector<ShardFile>& shards) {
  constexpr std::size_t kMostNamed = 20;
  for (std::size_t i = 1; i < shards.size(); ++i) {
    if (shards[i].run.shard->number != shards[i - 1].run.shard->number) continue;
    throw InputError(Location::of_file(shards[i].name),
                     fmt::format("shard {} is duplicated: it is also in {}",
                                 name_of(*shards[i].run.shard), printable(shards[i - 1].name)),
                     "Leave one of the two out.");
  }
  const std::size_t count = shards[0].run.shard->count;
  std::vector<std::string> problems;
  auto next = shards.begin();
  for (std::size_t number = 1; number <= count && problems.size() <= kMostNamed; ++number) {
    if (next == shards.end() || next->run.shard->number != number) {
      problems.push_back(fmt::format("shard {}/{} is missing", number, count));
    } else if (const ShardFile& shard = *next++; !shard.run.complete) {
      problems.push_back(
          fmt::format("shard {}/{} in {} is unfinished", number, count, printable(shard.name)));
    }
  }
  if (problems.size() > kMostNamed) problems.back() = "and more";
  if (problems.empty()) return;
  throw InputError({}, join(problems, "; "),
                   "Finish each with `launchtune run --shard I/N --resume`, or all with "
                   "`launchtune submit --resume`.");
}

}  // namespace

Run merge_shards(std::vector<ShardFile> shards) {
  for (const ShardFile& shard : shards) {
    if (shard.run.shard) continue;
    throw InputError(Location::of_file(shard.name), "this is a whole run, not a shard",
                     "Give the folders of `launchtune run --shard I/N`.");
  }
  std::ranges::stable_sort(shards, {},
                           [](const ShardFile& each) { return each.run.shard->number; });
  check_one_suite(shards);
  check_each_once(shards);

  const Run& first = shards[0].run;
  Run whole{.kind = first.kind, .complete = true, .started = first.started};
  whole.config_json = first.config_json;
  whole.environment = first.environment;
  for (const auto& [name, run] : shards) {
    whole.started = std::min(whole.started, run.started);
    if (whole.commit.empty()) whole.commit = run.commit;
    for (const auto& [phase, seconds] : run.phases_s) whole.phases_s[phase] += seconds;
    for (const std::string& warning : run.warnings) add_warning(whole.warnings, warning);
    if (run.environment.driver == first.environment.driver) continue;
    whole.warnings.push_back(
        fmt::format("Shard {} ran under driver {}.", name_of(*run.shard), run.environment.driver));
  }
  for (std::size_t i = 0; i < first.shard->suite_sweeps; ++i)
    whole.sweeps.push_back(std::move(shards[i % shards.size()].run.sweeps[i / shards.size()]));
  for (std::string& warning : scaling_warnings(whole)) whole.warnings.push_back(std::move(warning));
  return whole;
}

}  // namespace launchtune
