#include "gpu/worker/fence.h"

#include <algorithm>
#include <cstring>

namespace launchtune {
namespace {

/// A registration may declare part of an allocation, and its kernel may then read the rest.
bool can_move(const LiveBuffer& buffer) {
  if (buffer.plan.is_symbol) return false;
  if (buffer.plan.declared_at == 0) return true;
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  return cuMemGetAddressRange(&base, &bytes, buffer.address) == CUDA_SUCCESS &&
         base == buffer.address && bytes == buffer.bytes();
}

}  // namespace

FencedBuffers::FencedBuffers(const Buffers& buffers, const Fence& fence, CUstream stream)
    : buffers_(buffers) {
  for (const LiveBuffer& buffer : buffers.all()) {
    if (!can_move(buffer)) continue;
    const AddressRange room = memory_.emplace_back(buffer.bytes() + fence.gap, stream).mapped();
    const CUdeviceptr to =
        fence.side == Fence::Side::before
            ? room.address + fence.gap
            : (room.end() - fence.gap - buffer.bytes()) / fence.alignment * fence.alignment;
    copy_on_device(to, buffer.address, buffer.bytes(), stream);
    moves_.push_back({{buffer.address, buffer.bytes()}, to});
  }
}

void FencedBuffers::redirect(Bytes& bytes) const {
  bytes = {bytes.name, buffers_.with_addresses(bytes)};
  for (std::size_t at = 0; at + sizeof(CUdeviceptr) <= bytes.data.size();
       at += sizeof(CUdeviceptr)) {
    CUdeviceptr word = 0;
    std::memcpy(&word, &bytes.data[at], sizeof word);
    auto move =
        std::ranges::find_if(moves_, [&](const Move& each) { return each.from.holds(word); });
    if (move == moves_.end())
      move = std::ranges::find(moves_, word, [](const Move& each) { return each.from.end(); });
    if (move == moves_.end()) continue;
    word += move->to - move->from.address;
    std::memcpy(&bytes.data[at], &word, sizeof word);
  }
}

Launch FencedBuffers::redirect(Launch launch) const {
  for (Bytes& argument : launch.arguments) redirect(argument);
  for (Bytes& symbol : launch.symbols) redirect(symbol);
  return launch;
}

}  // namespace launchtune
