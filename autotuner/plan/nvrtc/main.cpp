// launchtune-nvrtc: compiles one file to a cubin with NVRTC.
//
//   launchtune-nvrtc SOURCE CUBIN LIST [NVRTC OPTION]...   LIST gets the files that were read
//   launchtune-nvrtc --version                             NVRTC's version, then its library's path
//
// It is a process of its own because NVRTC scales poorly over threads, cannot be interrupted, and
// would take the sweep down with it if it crashed.

#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

#include "plan/nvrtc/opened_files.h"

namespace {

void write_or_exit(const char* path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  if (file.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush()) return;
  std::perror(path);
  std::_Exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string(argv[1]) == "--version") {
    int major = 0;
    int minor = 0;
    Dl_info library{};
    if (nvrtcVersion(&major, &minor) != NVRTC_SUCCESS ||
        dladdr(dlsym(RTLD_NEXT, "nvrtcVersion"), &library) == 0)
      return 1;
    std::printf("%d.%d\n%s\n", major, minor, library.dli_fname);
    return 0;
  }
  if (argc < 4) {
    std::fputs("This is a helper that launchtune starts by itself.\n", stderr);
    return 2;
  }
  std::ostringstream source;
  source << std::ifstream(argv[1]).rdbuf();

  nvrtcProgram program = nullptr;
  nvrtcResult result =
      nvrtcCreateProgram(&program, source.str().c_str(), argv[1], 0, nullptr, nullptr);
  if (result == NVRTC_SUCCESS) result = nvrtcCompileProgram(program, argc - 4, argv + 4);

  std::size_t size = 0;
  if (nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS) {
    std::string log(size, '\0');
    nvrtcGetProgramLog(program, log.data());
    std::fputs(log.c_str(), stderr);
  }
  if (result == NVRTC_SUCCESS) result = nvrtcGetCUBINSize(program, &size);
  std::string cubin(size, '\0');
  if (result == NVRTC_SUCCESS) result = nvrtcGetCUBIN(program, cubin.data());
  if (result != NVRTC_SUCCESS) {
    std::fprintf(stderr, "%s\n", nvrtcGetErrorString(result));
    std::_Exit(1);
  }

  write_or_exit(argv[2], cubin);
  write_or_exit(argv[3], opened_files());
  std::_Exit(0);  // NVRTC's own clean-up only costs time
}
