#pragma once

#include "base/text.h"
#include "support/exporting.h"

namespace launchtune::test {

inline std::string chain_template(const std::string& head, const std::string& name = "chain") {
  return replace_all(chain_source(""), "extern \"C\" __global__ void chain",
                     head + " __global__ void " + name);
}

/// Exports whose patch is applied to k.cu, built and checked.
class Patching : public Exporting {
 protected:
  Result build_and_check() {
    EXPECT_EQ(
        build("#include \"tuned.h\"\n#include \"k.cu\"\nint main() {}\n", {"-c", "-arch=sm_90"}),
        "");
    return export_runs({"run", "--check", "app"});
  }

  void expect_check_passes() {
    const Result result = build_and_check();
    EXPECT_EQ(result.status, 0) << result.out << result.err;
  }

  void apply_patch() {
    const Finished git =
        run_to_end({{find_in_path("git").value(), "apply", "tuned/tuned.patch"}, project.path()});
    ASSERT_EQ(git.status, 0) << git.output << exported("tuned.patch");
  }

  std::string source() { return read_file(project.path("k.cu")); }

  static std::string config(const std::string& name, const std::string& key = "threads: [n]") {
    return scale_config({"name: " + name, kChainArguments, key,
                         "sweep: {block: [128, 256], maxnreg: [none, 48, 64]}"});
  }
};

}  // namespace launchtune::test
