#pragma once

#include <exception>

#include "app/project_source.h"
#include "results/report/table.h"

namespace launchtune {

struct CaptureOptions {
  std::vector<std::string> program;
  std::string kernel;
  std::string launch = "1";  ///< A number, or "costliest".
  fs::path out;              ///< Empty for the kernel's name.
  bool force = false;
  fs::path source;
  ProjectOptions project;
  std::uint64_t max_size = std::uint64_t{8} << 30;
  double wait_s = 60;
  bool stop = false;
  std::optional<double> tolerance;
  std::vector<std::string> ignored;
};

/// How the user's program ended. If it failed, that matters more than what then went wrong in
/// launchtune.
struct ProgramEnd {
  int status = 0;  ///< Its exit status, or minus the signal.
  std::exception_ptr failure;
};

struct KernelList : ProgramEnd {
  Table table;
  std::vector<std::string> notes;
};

struct CapturedKernel : ProgramEnd {
  fs::path config;
  fs::path data_folder;
  std::uint64_t data_bytes = 0;
  std::string code;  ///< What the config compiles, in words.
  std::vector<std::string> warnings;
};

/// Runs the program, and lists at most so many of its kernels, the costliest first.
KernelList list_kernels(const CaptureOptions& options, std::size_t most, const Feedback& feedback);

/// Runs the program, and writes a config that replays one of its launches.
CapturedKernel capture_kernel(const CaptureOptions& options, const Feedback& feedback);

}  // namespace launchtune
