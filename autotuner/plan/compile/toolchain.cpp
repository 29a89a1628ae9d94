#include "plan/compile/toolchain.h"

#include <fmt/core.h>

#include <future>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "plan/compile/source_scan.h"

namespace launchtune {
namespace {

/// What the program prints for --version, or "" if it cannot run.
std::string version_text(const fs::path& program, const std::vector<std::string>& environment) {
  try {
    const Finished finished = run_to_end({{program, "--version"}, {}, environment});
    return finished.status == 0 ? finished.output : "";
  } catch (const EnvironmentError&) {
    return "";
  }
}

}  // namespace

bool Toolchain::has_nvrtc(int major, int minor) const {
  if (nvrtc_version.empty()) return false;
  const std::pair own(std::stoi(nvrtc_version),
                      std::stoi(nvrtc_version.substr(nvrtc_version.find('.') + 1)));
  return own >= std::pair(major, minor);
}

Toolchain find_toolchain(Toolkit toolkit) {
  const fs::path nvcc = toolkit.nvcc;
  const fs::path nvrtc = helper_program("launchtune-nvrtc");
  std::future<std::string> asking_nvrtc =
      std::async(std::launch::async, version_text, nvrtc, toolkit.environment());
  const std::string nvcc_text = version_text(nvcc, {});
  const std::string nvrtc_text = asking_nvrtc.get();

  Toolchain toolchain{std::move(toolkit)};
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
  for (const char* name :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    identity.add(environment_variable(name));
  }
  toolchain.identity = identity.finish();
  return toolchain;
}

}  // namespace launchtune
