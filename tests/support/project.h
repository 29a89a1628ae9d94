#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/process.h"
#include "results/run.h"

namespace launchtune::test {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// gtest's own Test::Run hides the name inside a test.
using StoredRun = launchtune::Run;

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};

/// A user's folder. Its path has spaces, an accent and shell characters, so that every test covers
/// those.
class Project {
 public:
  Project();

  [[nodiscard]] fs::path path(const std::string& name = "") const { return folder_ / name; }
  fs::path write(const std::string& name, std::string_view text);
  /// The config in a folder of tests/gpu/cases/, whose k.cu it puts in place.
  std::string config_of(const std::string& folder, const std::string& file = "k.yaml");

  /// Runs launchtune in the folder, and calls `meanwhile` once it has started.
  Result launchtune(const std::vector<std::string>& arguments,
                    const std::function<void(Process&)>& meanwhile = {});
  /// Writes the config as k.yaml and plans it for sm_90.
  Result try_plan(std::string_view config);
  /// The first sweep of a plan that must succeed.
  Sweep plan(std::string_view config);
  /// Writes the config as k.yaml, runs it into out/, expects the exit status, and returns what was
  /// stored.
  StoredRun run(std::string_view config, int status = 0, std::vector<std::string> options = {});

  fs::path program = LAUNCHTUNE_PROGRAM;
  std::vector<std::string> environment{"LAUNCHTUNE_CACHE_DIR=" LAUNCHTUNE_TEST_CACHE};

 private:
  TempDir temporary_;
  fs::path folder_;
};

/// `scale(float* out, const float* in, int n)`, which compiles to the same code under every cap.
extern const std::string kScaleSource;

/// A file of tests/gpu/cases/, such as "alias/k.cu".
std::string case_file(const std::string& name);

/// kernels/chain.cu, which takes 80 registers, with an attribute on its kernel.
std::string chain_source(const std::string& attribute);
/// Its `args`, as a key for scale_config.
extern const std::string kChainArguments;

/// A config for kScaleSource in k.cu, with each given top-level key of the kernel replacing or
/// joining the usual ones. Each key takes one line, and the kernel starts on line 2: name, source,
/// problem, threads, baseline, sweep, args.
std::string scale_config(const std::vector<std::string>& keys = {});

/// The first row with this block.x and cap. It must exist.
const Row& row_with(const Sweep& sweep, std::int64_t block_x,
                    std::optional<int> cap = std::nullopt);

/// The message and the remedy of the InputError that `work` must throw.
std::string input_error_of(const std::function<void()>& work);

/// A version 1 .npy file.
std::string npy_file(const std::string& type, const std::string& shape, std::string_view data,
                     bool fortran_order = false);

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Waits up to a minute for a condition.
bool eventually(const std::function<bool()>& holds);

}  // namespace launchtune::test
