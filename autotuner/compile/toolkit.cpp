#include "compile/toolkit.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"

namespace launchtune {
namespace {

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return path.is_absolute() && fs::exists(path, ignored);
}

fs::path locate_nvcc(const fs::path& preferred) {
  if (const std::string named = environment_variable("CUDACXX"); !named.empty()) {
    return contains(named, "/") ? fs::absolute(named) : find_in_path(named).value_or("");
  }
  const auto under = [](const char* variable) { return fs::path(environment_variable(variable)) / "bin/nvcc"; };
  const std::optional<fs::path> in_path = find_in_path("nvcc");
  for (const fs::path& nvcc : {preferred, fs::path(LAUNCHTUNE_NVCC), in_path ? fs::absolute(*in_path) : fs::path(),
                               under("CUDA_HOME"), under("CUDA_PATH"), fs::path("/usr/local/cuda/bin/nvcc")}) {
    if (is_there(nvcc)) return nvcc;
  }
  return {};
}

/// The places that hold `include` and `lib` in the layouts of NVIDIA's installers, its wheels, its HPC SDK and conda.
std::vector<fs::path> roots_beside(const fs::path& nvcc) {
  std::error_code error;
  const fs::path root = fs::canonical(nvcc, error).parent_path().parent_path();
  if (error) return {};
  std::vector<fs::path> roots;
  for (const char* target : {"x86_64-linux", "sbsa-linux", "aarch64-linux"}) roots.push_back(root / "targets" / target);
  roots.insert(roots.end(), {root, root / "extras/CUPTI", root.parent_path() / "cuda"});
  return roots;
}

/// The first folder that holds `file`: one of `names` under one of the roots, or else `last`.
fs::path folder_with(const std::string& file, const std::vector<fs::path>& roots,
                     std::initializer_list<const char*> names, const fs::path& last) {
  for (const fs::path& root : roots) {
    for (const char* name : names) {
      if (is_there(root / name / file)) return root / name;
    }
  }
  return is_there(last / file) ? last : fs::path();
}

}  // namespace

int cuda_major_version() { return LAUNCHTUNE_CUDA_MAJOR; }

std::vector<std::string> Toolkit::environment() const {
  std::vector<std::string> folders(library_folders.begin(), library_folders.end());
  if (folders.empty()) return {};
  if (const std::string own = environment_variable("LD_LIBRARY_PATH"); !own.empty()) folders.push_back(own);
  return {"LD_LIBRARY_PATH=" + join(folders, ":")};
}

Toolkit find_toolkit(const fs::path& preferred) {
  Toolkit toolkit{.nvcc = locate_nvcc(preferred)};
  const std::vector<fs::path> roots = roots_beside(toolkit.nvcc);
  toolkit.include = folder_with("cuda_runtime.h", roots, {"include"}, LAUNCHTUNE_CUDA_INCLUDE);
  if (toolkit.include.empty()) toolkit.include = "/usr/include";
  for (const auto& [name, built_with] :
       {std::pair("nvrtc", LAUNCHTUNE_NVRTC_FOLDER), std::pair("cupti", LAUNCHTUNE_CUPTI_FOLDER)}) {
    const fs::path folder =
        folder_with(fmt::format("lib{}.so.{}", name, cuda_major_version()), roots, {"lib64", "lib"}, built_with);
    // The system's own folders are searched anyway, and in front they would hide a driver that the user has chosen.
    if (folder.string().starts_with("/usr/lib/") && !contains(folder.string(), "cuda")) continue;
    if (!folder.empty() && std::ranges::count(toolkit.library_folders, folder) == 0)
      toolkit.library_folders.push_back(folder);
  }
  return toolkit;
}

}  // namespace launchtune
