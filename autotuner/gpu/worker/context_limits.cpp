#include "gpu/worker/context_limits.h"

#include <algorithm>
#include <array>

asm(".section .rodata\n"
    ".balign 16\n"
    "launchtune_gauge_image: .incbin \"" LAUNCHTUNE_IMAGE
    "\"\n"
    ".previous");
extern "C" __attribute__((visibility("hidden"))) const char launchtune_gauge_image;

namespace launchtune {

void set_limits(const BufferSet& buffer_set) {
  // The driver rounds a limit, so it cannot say what it was last asked for.
  static ContextLimits asked;
  const ContextLimits& wanted = buffer_set.limits;
  if (wanted.stack_bytes != asked.stack_bytes) {
    require(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, wanted.stack_bytes), "setting `limits.stack`");
    asked.stack_bytes = wanted.stack_bytes;
  }
  if (buffer_set.uses_heap && wanted.heap_bytes != asked.heap_bytes) {
    require(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, wanted.heap_bytes), "setting `limits.heap`");
    asked.heap_bytes = wanted.heap_bytes;
  }
}

HeapGauge::HeapGauge(std::int64_t heap_bytes, CUstream stream)
    : stream_(stream),
      piece_bytes_(std::max<std::int64_t>(heap_bytes / 128, sizeof(void*))),
      pieces_(sizeof(std::uint64_t), stream) {
  require(cuModuleLoadData(module_.receive(), &launchtune_gauge_image), "making the heap");
  require(cuModuleGetFunction(&function_, module_.get(), "count_free_pieces"), "making the heap");
  first_room_ = room();
}

std::int64_t HeapGauge::room() {
  CUdeviceptr counter = pieces_.address();
  std::array<void*, 2> parameters{&piece_bytes_, &counter};
  require(launch_kernel(function_, {1, 1, 1}, {1, 1, 1}, 0, stream_, parameters.data()),
          "measuring the heap");
  std::uint64_t pieces = 0;
  download(&pieces, counter, sizeof pieces, stream_);
  return static_cast<std::int64_t>(pieces * piece_bytes_);
}

}  // namespace launchtune
