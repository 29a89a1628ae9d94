#include "results/identity.h"

#include <set>

#include "base/json_text.h"
#include "results/json/field_reader.h"
#include "results/json/field_writer.h"

namespace launchtune {
namespace {

constexpr int kJournalFormat = 1;

std::map<std::string, std::string> configs_of(const Run& run) {
  std::map<std::string, std::string> configs;
  // Not ordered, so that the order of a kernel's keys does not count.
  nlohmann::json config = parse_json(run.config_json);
  if (!config.is_object()) return configs;
  for (nlohmann::json& kernel : config["kernels"]) {
    if (!kernel.is_object() || !kernel["name"].is_string()) continue;
    kernel.erase("config_file");
    configs[kernel["name"].get<std::string>()] = json_text(kernel);
  }
  return configs;
}

std::optional<std::string> changed(std::string_view what, const std::string& earlier,
                                   const std::string& later) {
  if (earlier == later) return std::nullopt;
  const auto shown = [](const std::string& text) {
    return text.empty() ? "none" : printable(text);
  };
  return fmt::format("the {} is {}, not {}", what, shown(later), shown(earlier));
}

/// A label as it comes back from a file, which holds only valid UTF-8, and may have its problem's
/// keys in any order.
std::multiset<std::string> words_of(const std::string& label) {
  const auto stored = parse_json<Json>(dump_line(label)).get<std::string>();
  const std::vector<std::string_view> words = split(stored, ' ');
  return {words.begin(), words.end()};
}

struct NewerJournal {};

}  // namespace

void fields(auto& io, Identity::Part& part) {
  io.field("label", part.label);
  io.field("source_hash", part.source_hash);
  io.field("inputs_hash", part.inputs_hash);
}

void fields(auto& io, Identity& identity) {
  int format = kJournalFormat;
  io.field("format", format);
  if (format > kJournalFormat) throw NewerJournal();
  io.field("kind", identity.kind);
  io.field("gpu", identity.gpu);
  io.field("toolkit", identity.toolkit);
  io.field("shard", identity.shard);
  io.field("configs", identity.configs);
  io.field("sweeps", identity.sweeps);
}

Identity identity_of(const Run& run) {
  Identity identity{std::string(name_of(run.kind)), run.environment.gpu, run.environment.toolkit};
  if (run.kind == RunKind::plan) identity.gpu = run.environment.arch;
  if (run.shard) identity.shard = fmt::format("{}/{}", run.shard->number, run.shard->count);
  identity.configs = configs_of(run);
  for (const Sweep& sweep : run.sweeps)
    identity.sweeps.push_back({label_of(sweep), sweep.source_hash});
  return identity;
}

std::optional<std::string> suite_difference(const Identity& earlier, const Identity& later) {
  if (auto found = changed("command", earlier.kind, later.kind)) return found;
  if (auto found = changed("GPU model", earlier.gpu, later.gpu)) return found;
  if (auto found = changed("CUDA toolkit", earlier.toolkit, later.toolkit)) return found;
  for (const auto& [kernel, config] : earlier.configs) {
    if (!later.configs.contains(kernel))
      return fmt::format("the kernel {} is missing", printable(kernel));
    if (later.configs.at(kernel) != config)
      return fmt::format("the config of {} differs", printable(kernel));
  }
  for (const auto& each : later.configs) {
    if (!earlier.configs.contains(each.first))
      return fmt::format("the kernel {} is new", printable(each.first));
  }
  return std::nullopt;
}

std::optional<std::string> difference_between(const Identity& earlier, const Identity& later) {
  if (auto found = suite_difference(earlier, later)) return found;
  if (auto found = changed("shard", earlier.shard, later.shard)) return found;
  if (earlier.sweeps.size() != later.sweeps.size()) return "the number of sweeps differs";
  for (std::size_t i = 0; i < earlier.sweeps.size(); ++i) {
    const Identity::Part& was = earlier.sweeps[i];
    const Identity::Part& is = later.sweeps[i];
    if (words_of(was.label) != words_of(is.label)) return "the order of the sweeps differs";
    if (was.source_hash != is.source_hash)
      return fmt::format("the source of {} differs", printable(is.label));
    if (!was.inputs_hash.empty() && was.inputs_hash != is.inputs_hash) {
      return fmt::format(
          "the flags, the data files, the reference kernel or the registration of {} differ",
          printable(is.label));
    }
  }
  return std::nullopt;
}

std::string to_json(const Identity& identity) {
  return dump_line(FieldWriter::encode(identity)) + '\n';
}

Identity load_identity(const fs::path& file) {
  const Location where = Location::of_file(file);
  try {
    return read_fields<Identity>(read_input(file, {}));
  } catch (const NewerJournal&) {
    throw InputError(where, "a newer launchtune wrote this journal",
                     "Resume the run with that one.");
  } catch (const Damaged&) {
    throw InputError(where, "this journal is damaged",
                     "Start the run again with --force in place of --resume.");
  }
}

}  // namespace launchtune
