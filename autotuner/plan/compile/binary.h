#pragma once

#include <string>
#include <vector>

#include "plan/compile/compiler.h"
#include "plan/compile/cubin.h"
#include "results/run.h"

namespace launchtune {

/// One kernel of a compiled unit.
struct Binary {
  std::string symbol;
  Resources resources;
  KernelFacts facts;
  std::vector<Variable> variables;
  bool uses_heap = false;  ///< Something in its module calls malloc.
  bool drops_setmaxnreg = false;
  /// Its module has an instance's marker, and calls the driver's functions, as printf does. One
  /// more kernel makes ptxas put their addresses in another order, which shows in the code.
  bool is_moved_by_marker = false;
};

/// Finds `entry` in a unit that compiled. Throws InputError at `where`, with the file's kernels, if
/// it is not there.
Binary describe_kernel(const Compiled& compiled, const Unit& unit, const std::string& entry,
                       const Location& where);

bool is_instance_marker(const std::string& symbol);

/// Of a cubin's kernels, those whose signature is in the template arguments of the marker for
/// `Unit::instance`.
std::vector<std::string> instances_among(std::vector<std::string> symbols);

/// Those of a unit's kernels that `entry` may mean.
std::vector<std::string> symbols_named(std::vector<std::string> symbols, const Unit& unit,
                                       std::string_view entry);

/// "k.cu:3 redefines the swept macro TILE" if it does, or else "".
std::string redefinition_of(const std::string& macro, const Compiled& compiled, const Unit& unit);

constexpr const char* kGuardTheDefault =
    "Put that #define between #ifndef and #endif, so that it is only the default.";

/// The first error of a failed compilation, on one line.
std::string first_error(const Compiled& failed);

/// The error to show when a unit that the sweep cannot do without failed to compile.
InputError compile_failure(const Compiled& failed, const Unit& unit, const LaunchSpec& launch,
                           const std::string& remedy);

}  // namespace launchtune
