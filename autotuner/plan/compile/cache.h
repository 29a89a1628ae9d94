#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/files.h"
#include "plan/compile/compiler.h"

namespace launchtune {

/// Compiled units on disk, one checksummed file each. Any number of threads and processes may share
/// a folder. It never fails: an entry that is damaged, stale or unwritable is a miss.
class CompileCache {
 public:
  static constexpr std::uint64_t kDefaultLimit = std::uint64_t{1} << 30;

  /// An empty `folder` turns the cache off.
  explicit CompileCache(fs::path folder, std::uint64_t limit_bytes = kDefaultLimit);
  CompileCache(const CompileCache&) = delete;
  CompileCache& operator=(const CompileCache&) = delete;
  /// Removes the least recently used entries until the folder is within its limit.
  ~CompileCache();

  [[nodiscard]] std::optional<Compiled> find(const std::string& key) const;
  void store(const std::string& key, const Compiled& compiled);

  /// LAUNCHTUNE_CACHE_DIR, or launchtune/ in the XDG cache folder.
  static fs::path default_folder();

 private:
  void trim_to_limit() const;

  fs::path folder_;
  std::uint64_t limit_bytes_;
  std::atomic<bool> grown_ = false;
};

}  // namespace launchtune
