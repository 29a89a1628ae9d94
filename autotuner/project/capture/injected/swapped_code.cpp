#include "project/capture/injected/swapped_code.h"

#include "project/capture/injected/images.h"
#include "project/capture/injected/launch_call.h"

namespace launchtune {
namespace {

/// A replacement has machine code for one architecture, and the program may use any of its GPUs.
bool all_gpus_are(int architecture) {
  int count = 0;
  cuDeviceGetCount(&count);
  for (int device = 0; device < count; ++device) {
    if (architecture_of_device(device) != architecture) return false;
  }
  return count > 0;
}

void set_attribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute_of(function, attribute) != value)
    need(cuFuncSetAttribute(function, attribute, value), "preparing the kernel");
}

/// While it lasts, this thread may load code even though a stream is being recorded.
class RelaxedRecording {
 public:
  RelaxedRecording() { cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedRecording(const RelaxedRecording&) = delete;
  RelaxedRecording& operator=(const RelaxedRecording&) = delete;
  ~RelaxedRecording() { cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace

SwappedImages::SwappedImages(const std::vector<ImageSwap>& swaps) {
  for (const ImageSwap& swap : swaps)
    pairs_.push_back(
        {bytes_of_file(swap.original), bytes_of_file(swap.replacement), swap.architecture});
}

void SwappedImages::replace(CUpti_CallbackId call, const void* parameters) const {
  if (pairs_.empty() || !Images::loads_from_memory(call)) return;
  const void*& code = static_cast<HandleCall*>(const_cast<void*>(parameters))->from;
  const std::string_view image = code != nullptr ? Images::bytes_at(code) : "";
  for (const Pair& pair : pairs_) {
    if (image == pair.original && !pair.replacement.empty() && all_gpus_are(pair.architecture))
      code = pair.replacement.data();
  }
}

CUfunction SwappedFunctions::prepare(const Replacement& replacement, CUfunction own,
                                     std::uint32_t context) {
  const RelaxedRecording relaxed;
  CUfunction function = own;
  if (!replacement.entry.empty()) {
    CUmodule module = nullptr;
    if (replacement.cubin.empty()) {
      need(cuFuncGetModule(&module, own), "finding the kernel's module");
    } else {
      CUmodule& loaded = modules_[{context, replacement.cubin}];
      if (loaded == nullptr) need(cuModuleLoad(&loaded, replacement.cubin.c_str()), "loading it");
      module = loaded;
    }
    need(cuModuleGetFunction(&function, module, replacement.entry.c_str()), "looking for its code");
    const auto carveout = CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
    set_attribute(function, carveout,
                  replacement.carveout_percent >= 0 ? replacement.carveout_percent
                                                    : attribute_of(own, carveout));
    const auto large_clusters = CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
    if (replacement.call.is_grouped)
      set_attribute(function, large_clusters, attribute_of(own, large_clusters));
  }

  const LaunchShape& shape = replacement.call.shape;
  const auto most_shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  if (shape.shared_bytes > attribute_of(function, most_shared))
    set_attribute(function, most_shared, static_cast<int>(shape.shared_bytes));
  if (volume(shape.block) > attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
    throw std::runtime_error("its code has too many registers for one of the program's blocks");
  return function;
}

}  // namespace launchtune
