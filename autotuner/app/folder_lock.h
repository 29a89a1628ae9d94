#pragma once

#include "base/files.h"

namespace launchtune {

/// Keeps other runs out of a folder, also those on other machines if the file system has locks.
class FolderLock {
 public:
  /// Throws InputError if another run holds it.
  explicit FolderLock(const fs::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  fs::path path_;
  Descriptor folder_;
  Descriptor file_;
};

}  // namespace launchtune
