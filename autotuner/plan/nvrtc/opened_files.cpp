#include "plan/nvrtc/opened_files.h"

#include <dlfcn.h>
#include <fcntl.h>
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

void note(const std::string& path, int descriptor) {
  struct stat facts {};
  if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) return;
  const std::scoped_lock lock(opened().mutex);
  if (!path.starts_with("/proc/") && !path.starts_with("/sys/")) opened().paths.insert(path);
}

std::FILE* open_and_note(const char* function, const char* path, const char* mode) {
  const auto real = reinterpret_cast<decltype(&std::fopen)>(dlsym(RTLD_NEXT, function));
  std::FILE* const file = real(path, mode);
  if (file != nullptr && mode[0] == 'r') note(path, fileno(file));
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

// The label keeps it apart from the header's own, which may be an inline function.
extern "C" [[gnu::visibility("default")]] int noting_open(const char* path, int flags,
                                                          mode_t mode) __asm__("open");
int noting_open(const char* path, int flags, mode_t mode) {
  const int descriptor = openat(AT_FDCWD, path, flags, mode);
  if (descriptor >= 0 && (flags & O_ACCMODE) == O_RDONLY) note(path, descriptor);
  return descriptor;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

std::string opened_files() {
  const std::scoped_lock lock(opened().mutex);
  std::string lines;
  for (const std::string& path : opened().paths) lines += path + '\n';
  return lines;
}
