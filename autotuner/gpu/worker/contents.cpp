#include "gpu/worker/contents.h"

#include <algorithm>
#include <cstring>

#include "base/chunked_file.h"

namespace launchtune {
namespace {

std::string piece_of(const LiveBuffer& buffer, CUdeviceptr base, std::uint64_t offset,
                     CUstream stream) {
  std::string piece(std::min<std::uint64_t>(buffer.plan.bytes() - offset, kChunkBytes), '\0');
  download(piece.data(), base + offset, piece.size(), stream);
  return piece;
}

std::string nudged_piece(const LiveBuffer& buffer, std::uint64_t offset, const Buffers& all,
                         CUstream stream) {
  std::string piece = piece_of(buffer, buffer.pristine.address(), offset, stream);
  const AddressRange hull = all.hull();
  for (std::size_t at = (8 - buffer.address % 8) % 8; at < piece.size(); at += 8) {
    std::uint64_t word = 0;
    if (at + 8 <= piece.size()) std::memcpy(&word, &piece[at], 8);
    if (!hull.holds(word)) piece[at] ^= 1;
  }
  return piece;
}

}  // namespace

void nudge(const LiveBuffer& buffer, const Buffers& all, CUstream stream) {
  for (std::uint64_t offset = 0; offset < buffer.plan.bytes(); offset += kChunkBytes)
    upload(buffer.address + offset, nudged_piece(buffer, offset, all, stream), stream);
}

bool is_still_nudged(const LiveBuffer& buffer, const Buffers& all, CUstream stream) {
  for (std::uint64_t offset = 0; offset < buffer.plan.bytes(); offset += kChunkBytes) {
    if (piece_of(buffer, buffer.address, offset, stream) !=
        nudged_piece(buffer, offset, all, stream))
      return false;
  }
  return true;
}

void write_contents(const LiveBuffer& buffer, const std::string& path, CUstream stream) {
  ChunkWriter file(path);
  for (std::uint64_t offset = 0; offset < buffer.plan.bytes(); offset += kChunkBytes)
    file.append(piece_of(buffer, buffer.address, offset, stream));
}

}  // namespace launchtune
