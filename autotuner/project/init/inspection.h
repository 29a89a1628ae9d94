#pragma once

// The kernels of a source, with the types that the compiler gives their parameters.

#include <string>
#include <vector>

#include "plan/compile/build_queue.h"
#include "plan/compile/declarations.h"
#include "plan/compile/elf.h"
#include "plan/compile/macros.h"
#include "plan/compile/ptx_uses.h"

namespace launchtune {

/// A parameter, a member of a struct, or a variable.
struct Typed {
  std::string name;
  std::string declared;  ///< Its type in C++.
  std::string base;  ///< That without qualifiers, without an array's bounds, and without one `*`.
  std::string
      element;  ///< The config's name for its type, or for what it points to. Empty for a struct.
  bool is_pointer = false;
  bool is_const = false;   ///< Of what it points to.
  std::size_t length = 0;  ///< Of an array.
  std::size_t alignment = 0;
  std::vector<Typed> members;
  std::string obstacle;  ///< Why a config cannot describe it.
};

struct FoundKernel {
  std::string name;
  std::string entry;       ///< As a config gives it.
  std::string entry_note;  ///< What the user should know about the entry.
  std::string
      block;  ///< What the source's own instance has for a template parameter that names the block.
  WrittenKernel written;
  /// From the compiled code, or from the text alone for a template with no instance.
  PtxUses uses;
  bool has_own_cluster = false;
  std::vector<WrittenMacro> macros;  ///< Those with a number as their value that its text uses.
  std::vector<Typed> parameters;
  std::vector<Typed>
      symbols;           ///< The __constant__ variables that it reads and that nothing initialises.
  std::string obstacle;  ///< Why it needs a registration.
};

/// Whether a macro or a template parameter has one of the usual names for the block's size.
bool names_block_size(const std::string& name);

/// What a type's spelling alone says, with no compiler. It finds no members and no obstacle.
Typed read_type(const std::string& name, const std::string& declared);

/// One kernel of a unit that has compiled to `cubin`, with all the variables as its symbols.
FoundKernel inspect_kernel(const Unit& unit, BuildQueue& queue, const Elf& cubin,
                           const std::string& symbol);

/// Compiles the unit, and then small probes that include it. Throws InputError if it does not
/// compile.
std::vector<FoundKernel> inspect_source(const Unit& unit, BuildQueue& queue);

}  // namespace launchtune
