#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "project/capture/injected/cupti.h"

namespace launchtune {

/// The fatbins and the PTX that the program has given the driver. CUPTI shows only the machine code
/// that the driver took from them. Any thread may use it.
class Images {
 public:
  /// For a call that has succeeded.
  void note(CUpti_CallbackId call, const void* parameters);
  /// What a function, a kernel or a module came from. Empty if that is not known, or was a cubin.
  std::string behind(const void* handle);

 private:
  struct Image {
    std::string_view in_program;  ///< Part of a loaded file, so it need not be copied.
    std::string copy;
    std::string path;
  };
  static Image image_at(const void* code);

  std::mutex mutex_;
  std::map<const void*, Image> images_;        ///< By library or module.
  std::map<const void*, const void*> owners_;  ///< The handle that each other was taken from.
};

}  // namespace launchtune
