#include "base/chunked_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/signals.h"

namespace launchtune {

ChunkReader::ChunkReader(fs::path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  at(0, 0);
  size_ = static_cast<std::uint64_t>(lseek(file_.get(), 0, SEEK_END));
}

std::string_view ChunkReader::at(std::uint64_t offset, std::size_t most) {
  throw_if_stopped();
  most = std::min<std::uint64_t>(most, size_ - std::min(offset, size_));
  if (chunk_.size() < most) chunk_.resize(most);
  std::size_t size = 0;
  for (ssize_t count = 1; count != 0; size += static_cast<std::size_t>(count)) {
    count = file_.get() < 0
                ? -1
                : pread(file_.get(), &chunk_[size], most - size, static_cast<off_t>(offset + size));
    if (count >= 0) continue;
    throw EnvironmentError(fmt::format("cannot read {}: {}", path_.string(), last_system_error()),
                           "Check the disk and the file's permissions.");
  }
  next_ = offset + size;
  return {chunk_.data(), size};
}

ChunkWriter::ChunkWriter(fs::path path)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) {
  append({});
}

void ChunkWriter::append(std::string_view bytes) {
  if (file_.get() >= 0 && write_all(file_.get(), bytes)) return;
  throw EnvironmentError(fmt::format("cannot write {}: {}", path_.string(), last_system_error()),
                         "Free some space, or choose another disk.");
}

}  // namespace launchtune
