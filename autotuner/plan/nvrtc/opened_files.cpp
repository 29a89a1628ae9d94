#include "plan/nvrtc/opened_files.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <cstdio>
#include <mutex>
#include <set>

namespace {

struct OpenedFiles {
  std::mutex mutex;
  std::set<std::string> paths;
};

/// Libraries may open files before this program's own variables are made.
OpenedFiles& opened() {
  static OpenedFiles files;
  return files;
}

std::FILE* open_and_note(const char* function, const char* path, const char* mode) {
  const auto real = reinterpret_cast<decltype(&std::fopen)>(dlsym(RTLD_NEXT, function));
  std::FILE* const file = real(path, mode);
  struct stat facts {};
  if (file == nullptr || mode[0] != 'r' || fstat(fileno(file), &facts) != 0 ||
      !S_ISREG(facts.st_mode))
    return file;
  const std::string name = path;
  const std::scoped_lock lock(opened().mutex);
  if (!name.starts_with("/proc/") && !name.starts_with("/sys/")) opened().paths.insert(name);
  return file;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" [[gnu::visibility("default")]] std::FILE* fopen(const char* path, const char* mode) {
  return open_and_note("fopen", path, mode);
}

extern "C" [[gnu::visibility("default")]] std::FILE* fopen64(const char* path, const char* mode) {
  return open_and_note("fopen64", path, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

std::string opened_files() {
  const std::scoped_lock lock(opened().mutex);
  std::string lines;
  for (const std::string& path : opened().paths) lines += path + '\n';
  return lines;
}
