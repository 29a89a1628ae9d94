#include "plan/compile/toolkit.h"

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

std::vector<fs::path> named_toolkits() {
  return {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"), "/usr/local/cuda"};
}

fs::path locate_nvcc(const fs::path& preferred) {
  if (const std::string named = environment_variable("CUDACXX"); !named.empty()) {
    return contains(named, "/") ? fs::absolute(named) : find_in_path(named).value_or("");
  }
  std::vector<fs::path> places{preferred, LAUNCHTUNE_NVCC};
  if (const std::optional<fs::path> in_path = find_in_path("nvcc"))
    places.push_back(fs::absolute(*in_path));
  for (const fs::path& root : named_toolkits()) places.push_back(root / "bin/nvcc");
  const auto found = std::ranges::find_if(places, is_there);
  return found != places.end() ? *found : fs::path();
}

/// The first folder that holds `file`, under a toolkit's root as NVIDIA's installers, its wheels,
/// its HPC SDK or conda lay it out. `names` are such as "lib".
fs::path folder_under(const fs::path& root, const std::string& file,
                      std::initializer_list<const char*> names) {
  for (const char* part : {"targets/x86_64-linux", "targets/sbsa-linux", "targets/aarch64-linux",
                           "", "extras/CUPTI", "../cuda"}) {
    for (const char* name : names) {
      if (is_there(root / part / name / file)) return root / part / name;
    }
  }
  return {};
}

/// nvcc may be a script that starts the real one, so the toolkits that the machine names are
/// searched too.
fs::path folder_with(const std::string& file, const fs::path& nvcc,
                     std::initializer_list<const char*> names, const fs::path& built_with) {
  std::error_code ignored;
  fs::path folder =
      folder_under(fs::canonical(nvcc, ignored).parent_path().parent_path(), file, names);
  if (folder.empty() && is_there(built_with / file)) folder = built_with;
  for (const fs::path& root : named_toolkits()) {
    if (folder.empty()) folder = folder_under(root, file, names);
  }
  return folder;
}

}  // namespace

int cuda_major_version() { return LAUNCHTUNE_CUDA_MAJOR; }

fs::path Toolkit::sanitizer() const {
  std::error_code ignored;
  const fs::path beside = fs::canonical(nvcc, ignored).parent_path() / "compute-sanitizer";
  return is_there(beside) ? beside : find_in_path("compute-sanitizer").value_or("");
}

std::vector<std::string> Toolkit::environment() const {
  std::vector<std::string> folders(library_folders.begin(), library_folders.end());
  if (folders.empty()) return {};
  if (const std::string own = environment_variable("LD_LIBRARY_PATH"); !own.empty())
    folders.push_back(own);
  return {"LD_LIBRARY_PATH=" + join(folders, ":")};
}

Toolkit find_toolkit(const fs::path& preferred) {
  Toolkit toolkit{.nvcc = locate_nvcc(preferred)};
  toolkit.include =
      folder_with("cuda_runtime.h", toolkit.nvcc, {"include"}, LAUNCHTUNE_CUDA_INCLUDE);
  if (toolkit.include.empty()) toolkit.include = "/usr/include";
  for (const auto& [name, built_with] :
       {std::pair("nvrtc", LAUNCHTUNE_NVRTC_FOLDER), std::pair("cupti", LAUNCHTUNE_CUPTI_FOLDER)}) {
    const fs::path folder = folder_with(fmt::format("lib{}.so.{}", name, cuda_major_version()),
                                        toolkit.nvcc, {"lib64", "lib"}, built_with);
    // The system's own folders are searched anyway, and in front they would hide a driver that the
    // user has chosen.
    if (folder.string().starts_with("/usr/lib/") && !contains(folder.string(), "cuda")) continue;
    if (!folder.empty() && std::ranges::count(toolkit.library_folders, folder) == 0)
      toolkit.library_folders.push_back(folder);
  }
  return toolkit;
}

}  // namespace launchtune
