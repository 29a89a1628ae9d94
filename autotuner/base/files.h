#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace launchtune {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// A private folder that is removed with its contents.
class TempDir {
 public:
  /// TMPDIR, or /tmp.
  static fs::path usual_parent();

  TempDir();
  TempDir(const fs::path& parent, const char* remedy);
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();
  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// The text of errno.
std::string last_system_error();

/// Up to `most` bytes from the start of a file. Throws std::system_error if it cannot be read.
std::string read_file(const fs::path& path,
                      std::size_t most = std::numeric_limits<std::size_t>::max());

/// As read_file, for a file that the user named at `where`: failure is an InputError.
std::string read_front(const fs::path& path, const Location& where, std::size_t most);

constexpr std::size_t kLargestInput = std::size_t{4} << 30;

/// The whole of such a file. One of more than `limit` bytes is refused, unread if its size is
/// known.
std::string read_input(const fs::path& path, const Location& where,
                       std::size_t limit = kLargestInput);

/// Throws InputError unless the user named an ordinary file at `where`. Reading a pipe or a device
/// might never end.
void check_regular_file(const fs::path& path, const Location& where);

/// By the paths' text alone. A folder lies under itself.
inline bool lies_under(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

/// False if either is missing.
inline bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  return fs::equivalent(one, other, ignored);
}

/// Writes all of `bytes`, and returns false with errno set if that fails.
bool write_all(int descriptor, std::string_view bytes);

/// Whether a file must also survive a power cut, which costs a flush to disk.
enum class Durability { scratch, lasting };

/// Replaces a file in one step, so that a reader sees the old contents or the new. It keeps its
/// permissions. A link, a pipe or a device is written through, and stays. Throws EnvironmentError.
void write_file(const fs::path& path, std::string_view bytes,
                Durability durability = Durability::scratch);

/// The path of a helper program that is installed beside this one. Throws EnvironmentError if it is
/// missing.
fs::path helper_program(std::string_view name);

/// The value of an environment variable, or "" if it is not set.
std::string environment_variable(const char* name);

}  // namespace launchtune
