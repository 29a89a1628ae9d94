#pragma once

#include <map>
#include <mutex>

#include "project/capture/injected/cupti.h"
#include "project/capture/injected/wire.h"

namespace launchtune {

/// The program's texture and surface objects. Any thread may use it.
class TextureObjects {
 public:
  /// For a call that has succeeded.
  void note(CUpti_CallbackId call, const void* parameters, CUcontext context);

  /// Those of the current context. Throws std::runtime_error.
  std::vector<SeenTexture> describe();
  /// Frees the copies that `describe` has made of arrays.
  void free_copies();

 private:
  struct Object {
    CUcontext context = nullptr;
    bool has_view = false;
  };

  void describe_resource(const CUDA_RESOURCE_DESC& resource, SeenTexture& seen);

  std::recursive_mutex mutex_;
  std::map<std::pair<std::uint64_t, bool>, Object> objects_;  ///< By handle; true for a surface.
  std::map<CUarray, CUdeviceptr> copies_;
};

}  // namespace launchtune
