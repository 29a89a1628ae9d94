#include "gpu/worker/fence.h"

namespace launchtune {

FencedBuffers::FencedBuffers(const Buffers& buffers, const Fence& fence, CUstream stream)
    : buffers_(buffers) {
  for (const LiveBuffer& buffer : buffers.all()) {
    if (!can_relocate(buffer)) continue;
    const AddressRange room = memory_.emplace_back(buffer.bytes() + fence.gap, stream).mapped();
    const CUdeviceptr to =
        fence.side == Fence::Side::before
            ? room.address + fence.gap
            : (room.end() - fence.gap - buffer.bytes()) / fence.alignment * fence.alignment;
    copy_on_device(to, buffer.address, buffer.bytes(), stream);
    moves_.push_back({{buffer.address, buffer.bytes()}, to});
  }
}

}  // namespace launchtune
