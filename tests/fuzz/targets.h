// The parsers that launchtune has of its own, each as a function of any bytes. It must return, with
// the input read or properly refused.
#pragma once

#include <string_view>
#include <vector>

#include "base/files.h"

namespace launchtune::test {

struct FuzzTarget {
  std::string_view name;
  void (*read)(std::string_view bytes);
  /// Folders of the checkout, each with an ending of the names of the files to start from.
  std::vector<std::pair<const char*, const char*>> seeds;

  /// Swallows what the product would show as a refusal, and nothing else.
  void operator()(std::string_view bytes) const;
  /// The seeds, and corpus/NAME, which has further ones and every input that has found a fault.
  [[nodiscard]] std::vector<fs::path> corpus() const;
};

const std::vector<FuzzTarget>& fuzz_targets();

}  // namespace launchtune::test
