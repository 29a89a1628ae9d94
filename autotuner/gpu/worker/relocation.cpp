#include "gpu/worker/relocation.h"

#include <algorithm>
#include <cstring>

namespace launchtune {
namespace {

void relocate(std::string& data, const std::vector<Relocation>& moves) {
  for (std::size_t at = 0; at + sizeof(CUdeviceptr) <= data.size(); at += sizeof(CUdeviceptr)) {
    CUdeviceptr word = 0;
    std::memcpy(&word, &data[at], sizeof word);
    auto move =
        std::ranges::find_if(moves, [&](const Relocation& each) { return each.from.holds(word); });
    if (move == moves.end())
      move = std::ranges::find(moves, word, [](const Relocation& each) { return each.from.end(); });
    if (move == moves.end()) continue;
    word += move->to - move->from.address;
    std::memcpy(&data[at], &word, sizeof word);
  }
}

}  // namespace

bool can_relocate(const LiveBuffer& buffer) {
  if (buffer.plan.is_symbol || buffer.plan.capacity == 0 || buffer.is_behind_texture) return false;
  if (buffer.plan.declared_at == 0) return true;
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  return cuMemGetAddressRange(&base, &bytes, buffer.address) == CUDA_SUCCESS &&
         base == buffer.address && bytes == buffer.plan.bytes();
}

Launch relocated(Launch launch, const Buffers& buffers, const std::vector<Relocation>& moves) {
  for (std::vector<Bytes>* values : {&launch.arguments, &launch.symbols}) {
    for (Bytes& bytes : *values) {
      bytes = {bytes.name, buffers.with_addresses(bytes)};
      relocate(bytes.data, moves);
    }
  }
  return launch;
}

}  // namespace launchtune
