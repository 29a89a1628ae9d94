#include "base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <system_error>

#include "base/text.h"

namespace launchtune {
namespace {

constexpr const char* kCheckRelativePath = "Check the path. It is relative to the config file.";

[[noreturn]] void fail_to_write(const fs::path& path, const std::string& cause) {
  throw EnvironmentError(fmt::format("cannot write {}: {}", path.string(), cause),
                         "Free some disk space, or choose a folder that you can write to.");
}

/// The file that a symbolic link names, whether or not that exists yet.
fs::path behind_links(const fs::path& path) {
  constexpr int kMostLinks = 40;
  fs::path target = path;
  std::error_code ignored;
  for (int links = 0; fs::is_symlink(target, ignored); ++links) {
    if (links == kMostLinks) fail_to_write(path, "its links form a loop");
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

/// For a pipe or a device. It does not wait for a pipe's reader, who may never come.
void write_through(const fs::path& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (file.get() < 0 && errno == ENXIO) {
    throw EnvironmentError(fmt::format("cannot write {}: nothing reads from it", path.string()),
                           "Start its reader first, or name an ordinary file.");
  }
  if (file.get() < 0 || fcntl(file.get(), F_SETFL, 0) != 0 || !write_all(file.get(), bytes))
    fail_to_write(path, last_system_error());
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

fs::path TempDir::usual_parent() {
  const std::string named = environment_variable("TMPDIR");
  return named.empty() ? "/tmp" : named;
}

TempDir::TempDir() : TempDir(usual_parent(), "Set TMPDIR to a folder that you can write to.") {}

TempDir::TempDir(const fs::path& parent, const char* remedy) {
  std::string pattern = fs::absolute(parent) / "launchtune-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw EnvironmentError(fmt::format("cannot make a temporary folder in {}: {}", parent.string(),
                                       last_system_error()),
                           remedy);
  }
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string last_system_error() { return std::generic_category().message(errno); }

std::string read_file(const fs::path& path, std::size_t most) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw std::system_error(errno, std::generic_category(), path.string());
  std::string bytes;
  if (struct stat status{}; fstat(file.get(), &status) == 0)
    bytes.reserve(std::min(static_cast<std::size_t>(status.st_size), most));
  std::array<char, 1 << 16> chunk{};
  while (bytes.size() < most) {
    const ssize_t count =
        read(file.get(), chunk.data(), std::min(chunk.size(), most - bytes.size()));
    if (count == 0) break;
    if (count > 0) {
      bytes.append(chunk.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), path.string());
    }
  }
  return bytes;
}

std::string read_front(const fs::path& path, const Location& where, std::size_t most) {
  try {
    return read_file(path, most);
  } catch (const std::system_error& error) {
    throw InputError(where,
                     fmt::format("cannot read {}: {}", path.string(), error.code().message()),
                     where.line > 0 ? kCheckRelativePath : "Check the path.");
  }
}

std::string read_input(const fs::path& path, const Location& where, std::size_t limit) {
  std::error_code unknown;
  if (const std::uintmax_t size = fs::file_size(path, unknown); unknown || size <= limit) {
    std::string bytes = read_front(path, where, limit + 1);
    if (bytes.size() <= limit) return bytes;
  }
  throw InputError(where,
                   fmt::format("{} is larger than {}, the limit for a file of its kind",
                               path.string(), describe_bytes(limit)),
                   "Check that it is the file that you meant.");
}

void check_regular_file(const fs::path& path, const Location& where) {
  std::error_code error;
  if (fs::is_regular_file(path, error)) return;
  throw InputError(where,
                   fmt::format("cannot read {}: {}", path.string(),
                               error ? error.message() : "it is not a file"),
                   kCheckRelativePath);
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void write_file(const fs::path& path, std::string_view bytes, Durability durability) {
  struct stat present {};
  const bool exists = stat(path.c_str(), &present) == 0;
  if (exists && !S_ISREG(present.st_mode)) return write_through(path, bytes);

  const fs::path target = behind_links(path);
  const fs::path partial =
      fmt::format("{}.{}-{:08x}.partial", target.string(), getpid(), std::random_device()());
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (exists && file.get() >= 0) fchmod(file.get(), present.st_mode & 0777);  // FAT has no modes
  if (file.get() >= 0 && write_all(file.get(), bytes) &&
      (durability == Durability::scratch || fsync(file.get()) == 0) &&
      rename(partial.c_str(), target.c_str()) == 0) {
    return;
  }
  const std::string cause = last_system_error();
  unlink(partial.c_str());
  fail_to_write(path, cause);
}

fs::path helper_program(std::string_view name) {
  fs::path path = fs::read_symlink("/proc/self/exe").parent_path() / name;
  if (access(path.c_str(), X_OK) != 0) {
    throw EnvironmentError(fmt::format("{} is missing", path.string()),
                           fmt::format("Keep {} in the same folder as launchtune.", name));
  }
  return path;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace launchtune
