#include "app/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace launchtune {
namespace {

/// Some network file systems have no locks, and the run goes on without one.
void lock_or_refuse(const Descriptor& descriptor, const fs::path& folder) {
  if (flock(descriptor.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  throw InputError(Location::of_file(folder), "another run is writing to this folder",
                   "Wait for it, or choose another --out.");
}

bool is_at(const Descriptor& descriptor, const fs::path& path) {
  struct stat held {};
  struct stat named {};
  return fstat(descriptor.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder)
    : path_(folder / ".launchtune.lock"),
      folder_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  lock_or_refuse(folder_, folder);
  // NFS carries a lock between machines only on a file that is open for writing. Its last holder
  // may just have removed it.
  for (int attempt = 0; attempt < 10 && !is_at(file_, path_); ++attempt) {
    file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    lock_or_refuse(file_, folder);
  }
}

FolderLock::~FolderLock() {
  if (is_at(file_, path_)) unlink(path_.c_str());
}

}  // namespace launchtune
