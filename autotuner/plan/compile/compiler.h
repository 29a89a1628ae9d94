#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "plan/compile/source_scan.h"
#include "plan/compile/toolchain.h"
#include "plan/spec/spec.h"

namespace launchtune {

/// The second of two steps, for a unit whose front end is shared by all its caps.
struct Assembly {
  std::string entry;
  std::optional<int> maxnreg;
  bool is_whole_file = false;  ///< As a build does it. Otherwise the other kernels are left out.
};

/// One compilation of one source file.
struct Unit {
  fs::path source;
  std::shared_ptr<const SourceScan> scan;
  std::string instance;  ///< A kernel template to instantiate, such as `k<float, 128>`, or empty.
  CompilerChoice compiler = CompilerChoice::automatic;
  std::string arch;
  std::vector<std::string> flags;
  std::vector<fs::path> includes;
  std::vector<std::pair<std::string, std::string>> defines;
  std::optional<int> cap;
  std::vector<fs::path> system_includes;
  std::vector<fs::path> pre_includes;
  std::vector<std::string>
      swept;  ///< The names among `defines` that the source should not give another value.

  std::string epilogue;  ///< Code that follows the source.
  std::optional<Assembly> assembly;
  bool ends_at_ptx = false;
  /// The names among `swept` that the source defines with no guard. They are set in a copy of it.
  std::vector<std::string> patched;
  // For relocatable device code.
  std::vector<fs::path> links;
  std::vector<fs::path> project_objects;  ///< Each is linked only if it is needed.
  bool ends_at_object = false;

  /// The first step of a unit that has an assembly.
  [[nodiscard]] Unit front_end() const;
  /// As a user's build compiles it: by nvcc, with all the file's kernels and none of ours.
  [[nodiscard]] Unit as_shipped() const;
  [[nodiscard]] bool is_linked() const {
    return is_relocatable(flags) && !ends_at_ptx && !ends_at_object;
  }
  /// What must be built first: the objects of a link, with its own in front, or else a front end.
  [[nodiscard]] std::vector<Unit> earlier_steps() const;
  /// The cap that holds for the kernel.
  [[nodiscard]] std::optional<int> kernel_cap() const {
    return assembly && assembly->maxnreg ? assembly->maxnreg : cap;
  }
  /// Takes the flags, folders and fixed macros of a project's build.
  void add_project(const ProjectFlags& project);
  /// What the user's own nvcc command needs to build the same code.
  [[nodiscard]] std::vector<std::string> user_flags() const;
  /// Equal for two units that compile to the same thing with one toolchain.
  [[nodiscard]] std::string key() const;
};

/// Whether a file for the device link needs no compiler.
inline bool is_built(const fs::path& file) {
  return file.extension() == ".o" || file.extension() == ".a";
}

struct Compiled {
  std::string compiler;  ///< "nvrtc", "nvcc", or kNoCompiler.
  std::string cubin;     ///< Empty if compilation failed. From a front end, the PTX.
  std::string log;
  std::vector<std::string> headers;  ///< Every file that the compiler read.
};

/// The name of the empty kernel whose template argument tells which symbol `Unit::instance` became.
constexpr std::string_view kInstanceMarker = "launchtune_instance";
/// Where the cubin leaves that kernel out, the log has this, then the instance's symbol and ";".
constexpr std::string_view kSymbolLogPrefix = "launchtune_instance is ";
/// The file name that errors in `Unit::instance` carry.
constexpr std::string_view kInstanceFile = "<entry>";

/// In the log, this comes before the name of a swept macro that the source redefines, and ";" after
/// it.
constexpr std::string_view kRedefinedMark = "launchtune_redefined ";

/// Compiles with NVRTC, and with nvcc if that fails, unless the unit names one.
/// A mistake in the source is a failed Compiled. A missing or broken compiler is an
/// EnvironmentError.
Compiled compile(const Unit& unit, const Toolchain& toolchain, const std::stop_token& stop = {});

/// Links what the unit's earlier steps have made.
Compiled link(const Unit& unit, const std::vector<const Compiled*>& objects,
              const Toolchain& toolchain, const std::stop_token& stop = {});

/// Runs ptxas on what the unit's front end has made.
Compiled assemble(const Unit& unit, const Compiled& front_end, const Toolchain& toolchain,
                  const std::stop_token& stop = {});

}  // namespace launchtune
