#pragma once

// Files that are too large to hold in memory.

#include <cstdint>
#include <string>

#include "base/files.h"

namespace launchtune {

/// A capture's checksums are taken over pieces of this size, so it is part of that format.
constexpr std::size_t kChunkBytes = 4 << 20;

/// Throws EnvironmentError if the file cannot be read.
class ChunkReader {
 public:
  explicit ChunkReader(fs::path path);
  /// Up to `most` bytes, and fewer only at the file's end. They last until the next call.
  std::string_view at(std::uint64_t offset, std::size_t most = kChunkBytes);
  /// The piece after the last one. It is empty at the end.
  std::string_view next() { return at(next_); }

 private:
  fs::path path_;
  Descriptor file_;
  std::string chunk_;
  std::uint64_t size_ = 0;
  std::uint64_t next_ = 0;
};

/// Throws EnvironmentError if the file cannot be written. Only its owner may read it.
class ChunkWriter {
 public:
  explicit ChunkWriter(fs::path path);
  void append(std::string_view bytes);

 private:
  fs::path path_;
  Descriptor file_;
};

}  // namespace launchtune
