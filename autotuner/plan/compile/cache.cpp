#include "plan/compile/cache.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "base/hash.h"
#include "base/text.h"

namespace launchtune {
namespace {

// An entry is a checksum, then fields of the form "LENGTH:BYTES": the compiler, the log, the cubin,
// and a path and a stamp for each header. The key is in the checksum, so that a renamed entry is a
// damaged one.
constexpr std::string_view kExtension = ".lt1";
constexpr std::size_t kChecksumLength = 32;

void put(std::string& body, std::string_view field) {
  body.append(std::to_string(field.size())).append(":").append(field);
}

std::string take(std::string_view& body) {
  std::size_t length = 0;
  std::from_chars(body.begin(), body.end(), length);
  body.remove_prefix(std::min(body.find(':'), body.size() - 1) + 1);
  std::string field(body.substr(0, length));
  body.remove_prefix(field.size());
  return field;
}

}  // namespace

CompileCache::CompileCache(fs::path folder, std::uint64_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

CompileCache::~CompileCache() {
  try {
    if (grown_) trim_to_limit();
  } catch (const fs::filesystem_error&) {
    // Another process is clearing the same folder.
  }
}

std::optional<Compiled> CompileCache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = folder_ / (key + std::string(kExtension));
  std::string bytes;
  try {
    bytes = read_file(path);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
  if (bytes.size() <= kChecksumLength) return std::nullopt;
  std::string_view body = std::string_view(bytes).substr(kChecksumLength);
  if (!bytes.starts_with(Hasher().add(key).add(body).finish())) return std::nullopt;

  Compiled compiled{take(body)};
  compiled.log = take(body);
  compiled.cubin = take(body);
  while (!body.empty()) {
    const std::string header = take(body);
    if (take(body) != stamp_of(header)) return std::nullopt;
  }
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return compiled;
}

void CompileCache::store(const std::string& key, const Compiled& compiled) {
  if (folder_.empty()) return;
  std::string body;
  put(body, compiled.compiler);
  put(body, compiled.log);
  put(body, compiled.cubin);
  for (const std::string& header : compiled.headers) {
    const std::string stamp = stamp_of(header);
    if (stamp.empty()) return;  // a header that cannot be found again cannot be watched
    put(body, header);
    put(body, stamp);
  }
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  try {
    write_file(folder_ / (key + std::string(kExtension)),
               Hasher().add(key).add(body).finish() + body);
    grown_ = true;
  } catch (const EnvironmentError&) {
    // The run needs no cache. `launchtune doctor` says if it is unwritable.
  }
}

void CompileCache::trim_to_limit() const {
  std::vector<std::tuple<fs::file_time_type, std::uint64_t, fs::path>> entries;
  std::uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    // The folder is the user's choice and may hold other things. Left-overs of a killed writer
    // count as entries.
    if (entry.path().filename().string().find(kExtension) != kChecksumLength) continue;
    std::error_code gone;
    const std::uint64_t size = entry.file_size(gone);
    if (gone) continue;
    entries.emplace_back(entry.last_write_time(gone), size, entry.path());
    total += size;
  }
  std::ranges::sort(entries);
  for (const auto& [used, size, path] : entries) {
    if (total <= limit_bytes_) break;
    std::error_code ignored;
    fs::remove(path, ignored);
    total -= size;
  }
}

fs::path CompileCache::default_folder() {
  if (std::string named = environment_variable("LAUNCHTUNE_CACHE_DIR"); !named.empty())
    return named;
  if (const fs::path xdg = environment_variable("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "launchtune";
  const fs::path home = environment_variable("HOME");
  return home.empty() ? home : home / ".cache" / "launchtune";
}

}  // namespace launchtune
