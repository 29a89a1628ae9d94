#pragma once

#include <map>

#include "project/capture/injected/cupti.h"
#include "project/capture/injected/swap_wire.h"

namespace launchtune {

/// Gives the driver other images in place of the program's. Any thread may use it.
class SwappedImages {
 public:
  explicit SwappedImages(const std::vector<ImageSwap>& swaps);

  /// For a call that has just been entered.
  void replace(CUpti_CallbackId call, const void* parameters) const;

 private:
  struct Pair {
    std::string original;
    std::string replacement;
    int architecture = 0;
  };
  std::vector<Pair> pairs_;
};

/// Finds the functions that replacements name, and loads their modules once in each context.
class SwappedFunctions {
 public:
  /// In the current context, ready for the replacement's launch. Throws std::runtime_error.
  CUfunction prepare(const Replacement& replacement, CUfunction own, std::uint32_t context);

 private:
  std::map<std::pair<std::uint32_t, std::string>, CUmodule> modules_;
};

}  // namespace launchtune
