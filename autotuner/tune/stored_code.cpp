#include "tune/stored_code.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/hash.h"
#include "base/json_text.h"
#include "base/text.h"
#include "gpu/protocol/launch_json.h"

namespace launchtune {
namespace {

constexpr int kCodeFormat = 1;
constexpr const char* kCodeFolder = "code";
constexpr std::size_t kNameLength = 32;

// The worker's messages have the same types, but they may change from one release to the next.

nlohmann::json encode_values(const std::vector<Bytes>& values) {
  nlohmann::json list = nlohmann::json::array();
  for (const Bytes& value : values) {
    std::vector<std::pair<std::size_t, std::size_t>> addresses;
    addresses.reserve(value.addresses.size());
    for (const Bytes::Address& each : value.addresses)
      addresses.emplace_back(each.offset, each.buffer);
    list.push_back({{"name", value.name},
                    {"bytes", std::vector<std::uint8_t>(value.data.begin(), value.data.end())},
                    {"addresses", addresses}});
  }
  return list;
}

std::vector<Bytes> decode_values(const nlohmann::json& list) {
  std::vector<Bytes> values;
  for (const nlohmann::json& each : list) {
    const auto bytes = each.at("bytes").get<std::vector<std::uint8_t>>();
    Bytes& value = values.emplace_back(Bytes{each.at("name"), {bytes.begin(), bytes.end()}});
    for (const nlohmann::json& address : each.at("addresses"))
      value.addresses.push_back({address.at(0), address.at(1)});
  }
  return values;
}

std::string description_of(const StoredCode& code) {
  nlohmann::json variables = nlohmann::json::array();
  for (const Module::Variable& each : code.module.variables) {
    variables.push_back({{"symbol", each.symbol},
                         {"config_name", each.config_name},
                         {"constant", each.constant},
                         {"name", each.name}});
  }
  const Launch& launch = code.launch;
  nlohmann::json json{{"format", kCodeFormat},
                      {"arch", code.arch},
                      {"entry", code.module.entry},
                      {"variables", variables},
                      {"grid", launch.grid},
                      {"block", launch.block},
                      {"shared_bytes", launch.shared_bytes},
                      {"carveout_percent", launch.carveout_percent},
                      {"arguments", encode_values(launch.arguments)},
                      {"symbols", encode_values(launch.symbols)},
                      {"counts", launch.counts},
                      {"buffers", code.buffers},
                      {"registration", code.registration}};
  if (launch.mode != LaunchMode()) json["mode"] = launch.mode;
  return json_text(json) + "\n";
}

StoredCode decode_code(const nlohmann::json& json, std::string cubin) {
  StoredCode code{.arch = json.at("arch"),
                  .module = {.cubin = std::move(cubin), .entry = json.at("entry")},
                  .launch = {.grid = json.at("grid"),
                             .block = json.at("block"),
                             .shared_bytes = json.at("shared_bytes"),
                             .arguments = decode_values(json.at("arguments")),
                             .symbols = decode_values(json.at("symbols")),
                             .counts = json.at("counts"),
                             .carveout_percent = json.at("carveout_percent")},
                  .buffers = json.at("buffers"),
                  .registration = json.at("registration")};
  code.launch.mode = json.value("mode", LaunchMode());
  for (const nlohmann::json& each : json.at("variables")) {
    code.module.variables.push_back(
        {each.at("symbol"), each.at("config_name"), each.at("constant"), each.at("name")});
  }
  return code;
}

std::string hash_of_files(const std::string& description, const std::string& cubin) {
  return Hasher().add(description).add(cubin).finish();
}

std::string describe_buffer(const Buffer& buffer) {
  constexpr std::array kAccess{"read", "write", "read_write"};
  return fmt::format("{}{}: {} x {} bytes{}, {}, at {:#x}", buffer.is_symbol ? "symbol " : "",
                     buffer.name, buffer.lanes, size_of(buffer.scalar),
                     is_floating(buffer.scalar) ? " floating" : "",
                     kAccess.at(static_cast<std::size_t>(buffer.access)), buffer.fixed_at);
}

bool is_code_file(const fs::path& path) {
  const std::string name = path.stem();
  return (path.extension() == ".cubin" || path.extension() == ".json") &&
         name.size() == kNameLength &&
         name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

StoredCode code_of(const SweepPlan& plan, std::size_t row, const std::string& arch) {
  const Launch launch = plan.launch_of(row);
  StoredCode code{arch, plan.module(launch.module), launch};
  for (const Buffer& buffer : plan.buffer_set().buffers)
    code.buffers.push_back(describe_buffer(buffer));
  if (!plan.kernel().registration) return code;

  code.registration =
      json_text(nlohmann::json{launch.grid, launch.block,
                               plan.variant_of(row).binary->facts.parameter_sizes}) +
      " " + to_text(plan.rows()[row].configuration.parameters);
  return code;
}

std::string name_of(const StoredCode& code) {
  return hash_of_files(description_of(code), code.module.cubin);
}

void save_codes(const std::vector<StoredCode>& codes, const fs::path& run_folder, bool replace) {
  const fs::path folder = run_folder / kCodeFolder;
  std::error_code ignored;  // writing a file says what is wrong
  std::set<fs::path> names;
  for (const StoredCode& code : codes) {
    const std::string name = *names.insert(name_of(code)).first;
    fs::create_directory(folder, ignored);
    write_file(folder / (name + ".cubin"), code.module.cubin);
    write_file(folder / (name + ".json"), description_of(code));
  }
  if (!replace) return;

  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path& path = entry.path();
    if (is_code_file(path) && !names.contains(path.stem())) fs::remove(path, ignored);
  }
}

StoredCode load_code(const std::string& name, const fs::path& run_folder) {
  const fs::path stem = run_folder / kCodeFolder / name;
  const std::string description = read_input(stem.string() + ".json", {});
  std::string cubin = read_input(stem.string() + ".cubin", {});
  try {
    if (hash_of_files(description, cubin) == name) {
      const nlohmann::json json = parse_json(description);
      if (json.at("format") == kCodeFormat) return decode_code(json, std::move(cubin));
    }
  } catch (const nlohmann::json::exception& error) {
    throw InputError({}, fmt::format("{}.json cannot be read: {}", stem.string(), error.what()),
                     "");
  }
  throw InputError({}, fmt::format("{}.* are damaged, or from a later release", stem.string()), "");
}

std::string why_unshared(const StoredCode& earlier, const StoredCode& own,
                         const BufferSet& buffer_set) {
  if (earlier.arch != own.arch)
    return fmt::format("the base's code is for {}, and this GPU is {}", earlier.arch, own.arch);
  if (earlier.buffers != own.buffers || earlier.launch.counts.size() != own.buffers.size())
    return "its buffers have changed in number, name, type, access or address";
  for (std::size_t i = 0; i < buffer_set.buffers.size(); ++i) {
    const Buffer& buffer = buffer_set.buffers[i];
    if (earlier.launch.counts[i] > buffer.capacity)
      return fmt::format("the base's code needs a larger {}", buffer.name);
  }
  if (earlier.registration != own.registration)
    return "its registration makes arguments for another launch or another signature";
  return "";
}

}  // namespace launchtune
