#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/dim3.h"
#include "plan/compile/elf.h"

namespace launchtune {

/// What a cubin records about one kernel.
struct KernelFacts {
  std::vector<std::size_t> parameter_sizes;
  std::optional<std::int64_t> max_threads;  ///< From __launch_bounds__.
  std::optional<Dim3> required_block;       ///< From __block_size__, or PTX's .reqntid.
  std::optional<Dim3> cluster;              ///< From __cluster_dims__ or __block_size__.
  bool grid_counts_clusters = false;
  std::optional<int> register_limit;  ///< The limit that ptxas really applied.
  int registers = 0;
  std::int64_t static_shared_bytes = 0;
  int barriers = 0;
  std::int64_t stack_bytes = 0;
  /// Of the machine code alone. Equal across compilers where they agree.
  std::string instructions_hash;
  /// Of everything that can change a launch: code, callees, constant data and variables, but no
  /// flags or names.
  std::string image_hash;
  /// Of the kernel alone: its code, its own constants and its resources. What else its file holds
  /// does not count.
  std::string kernel_hash;
};

/// A row's `code_hash`.
std::string code_hash_of(const KernelFacts& facts, int registers, std::int64_t shared_bytes);

/// A __constant__ or __device__ variable.
struct Variable {
  std::string symbol;  ///< As the driver knows it.
  std::string name;    ///< As the source spells it.
  std::uint64_t size = 0;
  bool constant = false;
  bool all_zero = false;
};

/// "sm_90", whatever suffix it was built with.
std::string architecture_of(const Elf& cubin);
std::vector<std::string> kernel_symbols(const Elf& cubin);
KernelFacts kernel_facts(const Elf& cubin, const std::string& symbol);
std::vector<Variable> variables(const Elf& cubin);
/// The functions and variables that it uses and does not define, such as malloc.
std::vector<std::string> undefined_symbols(const Elf& cubin);

/// Whether the kernel has instructions that read a texture or use a surface.
bool uses_textures(const Elf& cubin, const std::string& symbol);

}  // namespace launchtune
