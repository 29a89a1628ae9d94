#include "plan/spec/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <nlohmann/json.hpp>

#include "base/chunked_file.h"
#include "base/hash.h"
#include "base/json_text.h"
#include "base/process.h"
#include "base/text.h"
#include "plan/spec/limits.h"

namespace launchtune {
namespace {

constexpr const char* kCaptureAgain =
    "Copy the whole capture again, or repeat `launchtune capture`.";

std::vector<std::string> checksums_of(const fs::path& folder,
                                      const std::vector<std::string>& names) {
  std::vector<std::string> sums(names.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < names.size(); i = next++) {
      ChunkReader file(folder / names[i]);
      Hasher hasher;
      for (std::string_view chunk = file.next(); !chunk.empty(); chunk = file.next())
        hasher.add(chunk);
      sums[i] = hasher.finish();
    }
  };
  std::vector<std::future<void>> threads(std::min<std::size_t>({names.size(), allowed_cores(), 8}));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  return sums;
}

void verify_files(const fs::path& folder, const nlohmann::json& files, const Location& where) {
  const auto damaged = [&](const std::string& name, const std::string& how) {
    return InputError(
        where,
        fmt::format("the capture is damaged: {} {}", printable((folder / name).string()), how),
        kCaptureAgain);
  };
  std::vector<std::string> names;
  for (const auto& [name, file] : files.get_ref<const nlohmann::json::object_t&>()) {
    std::error_code missing;
    const std::uint64_t size = fs::file_size(folder / name, missing);
    const auto written = file.at("bytes").get<std::uint64_t>();
    if (missing || contains(name, "/")) throw damaged(name, "is missing");
    if (size != written)
      throw damaged(name, fmt::format("{} {} bytes, of {}",
                                      size < written ? "is cut short at" : "has", size, written));
    names.push_back(name);
  }
  const std::vector<std::string> sums = checksums_of(folder, names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (sums[i] != files.at(names[i]).at("checksum").get<std::string>())
      throw damaged(names[i], "does not match its checksum");
  }
}

}  // namespace

void seal_capture(const fs::path& folder, const Manifest& manifest) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.push_back(entry.path().filename());
  std::erase(names, kManifestFile);
  const std::vector<std::string> sums = checksums_of(folder, names);
  nlohmann::json json{{"format", kCaptureFormat},
                      {"kernel", manifest.kernel},
                      {"launch", manifest.launch},
                      {"gpu", manifest.gpu},
                      {"warnings", manifest.warnings}};
  if (!manifest.why_one_block.empty()) json["why_one_block"] = manifest.why_one_block;
  for (std::size_t i = 0; i < names.size(); ++i)
    json["files"][names[i]] = {{"bytes", fs::file_size(folder / names[i])}, {"checksum", sums[i]}};
  write_file(folder / kManifestFile, json_text(json, 1) + "\n");
}

Manifest verify_capture(const fs::path& folder, const Location& where) {
  const fs::path path = folder / kManifestFile;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) {
    throw InputError(
        where, fmt::format("{} is not a capture: it has no {}", folder.string(), kManifestFile),
        "Keep the capture's folder beside its config. The path is relative to the config file.");
  }
  try {
    const auto json = parse_json(read_input(path, where, kLargestSmallFile));
    if (const auto format = json.at("format").get<std::int64_t>(); format != kCaptureFormat) {
      throw InputError(where,
                       fmt::format("{} has format {}, and this launchtune reads format {}",
                                   path.string(), format, kCaptureFormat),
                       "Use a newer launchtune.");
    }
    verify_files(folder, json.at("files"), where);
    return {json.at("kernel"), json.at("launch"), json.at("gpu"), json.at("warnings"),
            json.value("why_one_block", "")};
  } catch (const nlohmann::json::exception&) {
    throw InputError(
        where, fmt::format("the capture is damaged: {} is cut short or edited", path.string()),
        kCaptureAgain);
  }
}

}  // namespace launchtune
