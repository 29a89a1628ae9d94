#include "compile/toolchain.h"

#include <fmt/core.h>

#include <future>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "compile/source_scan.h"

namespace launchtune {
namespace {

fs::path locate_nvcc() {
  if (const std::string named = environment_variable("CUDACXX"); !named.empty()) {
    return contains(named, "/") ? fs::absolute(named) : find_in_path(named).value_or("");
  }
  std::error_code ignored;
  return fs::exists(LAUNCHTUNE_NVCC, ignored) ? LAUNCHTUNE_NVCC : find_in_path("nvcc").value_or("");
}

/// What the program prints for --version, or "" if it cannot run.
std::string version_text(const fs::path& program) {
  try {
    const Finished finished = run_to_end({{program, "--version"}});
    return finished.status == 0 ? finished.output : "";
  } catch (const EnvironmentError&) {
    return "";
  }
}

}  // namespace

Toolchain find_toolchain() {
  const fs::path nvcc = locate_nvcc();
  const fs::path nvrtc = helper_program("launchtune-nvrtc");
  std::future<std::string> asking_nvrtc = std::async(std::launch::async, version_text, nvrtc);
  const std::string nvcc_text = version_text(nvcc);
  const std::string nvrtc_text = asking_nvrtc.get();

  Toolchain toolchain;
  Hasher identity;
  identity.add(nvcc_text).add(nvrtc_text);
  if (const std::size_t at = nvcc_text.find(", V"); at != std::string::npos) {
    toolchain.nvcc = nvcc;
    toolchain.nvcc_version = nvcc_text.substr(at + 3, nvcc_text.find('\n', at) - at - 3);
    identity.add(stamp_of(nvcc)).add(stamp_of(find_in_path("gcc").value_or("")));
  }
  if (const std::vector<std::string_view> lines = split(nvrtc_text, '\n'); lines.size() >= 2) {
    toolchain.nvrtc = nvrtc;
    toolchain.nvrtc_version = lines[0];
    identity.add(stamp_of(lines[1]));
  }
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    identity.add(environment_variable(name));
  }
  toolchain.identity = identity.finish();
  return toolchain;
}

}  // namespace launchtune
