#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "project/capture/injected/cupti.h"

namespace launchtune {

/// How the parameters of every call that makes a handle begin.
struct HandleCall {
  const void* const* made;
  const void* from;
};

/// Empty if it cannot be read.
std::string bytes_of_file(const std::string& path);

/// The fatbins and the PTX that the program has given the driver. CUPTI shows only the machine code
/// that the driver took from them. Any thread may use it.
class Images {
 public:
  /// Whether the call loads an image that lies in memory.
  static bool loads_from_memory(CUpti_CallbackId call);
  /// The fatbin or the PTX that such a call is given. Empty for a cubin.
  static std::string_view bytes_at(const void* code);

  /// For a call that has succeeded.
  void note(CUpti_CallbackId call, const void* parameters);
  struct Code {
    std::string image;    ///< Empty if it is not known, or was a cubin.
    std::string objects;  ///< The fatbins that a device link made it from, one after the other.
  };
  /// What a kernel came from, by the first of these handles that is known, or else by its name.
  Code behind(const std::vector<const void*>& handles, const std::string& symbol);

 private:
  struct Image {
    std::string_view in_program;  ///< Part of a loaded file, so it need not be copied.
    std::string copy;
    std::string path;
    std::vector<std::string_view> objects;
  };
  static Image image_at(const void* code);

  std::mutex mutex_;
  std::map<const void*, Image> images_;           ///< By library or module.
  std::map<const void*, const void*> owners_;     ///< The handle that each other was taken from.
  std::map<std::string, const void*> libraries_;  ///< The last to give a kernel of each name.
};

}  // namespace launchtune
