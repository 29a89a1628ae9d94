// The machine code that finalists bring into the running program.
#pragma once

#include <memory>

#include "plan/compile/build_queue.h"
#include "plan/compile/cubin.h"
#include "project/program/contest.h"

namespace launchtune {

/// What a kernel's finalists are compiled from.
struct KernelCode {
  std::optional<Unit> unit;  ///< Of the baseline. Nothing without PTX or a source.
  std::string entry;
  std::string program_cubin;
  std::shared_ptr<const std::string> program_image;
};

struct CodeOrder {
  const KernelCode& code;
  const Sweep& sweep;
  Contest& contest;
};

/// Compiles each finalist that has other code under a name of its own, so that its activity records
/// can be told apart, and writes the files into the tuning's folder. A kernel that uses its
/// module's variables is copied within that module, to share them. A finalist whose code would not
/// be what was measured, or would alter another kernel, is left unproven.
void build_swap_code(const std::vector<CodeOrder>& orders, const fs::path& folder,
                     BuildQueue& queue);

/// The program's symbol for that of a kernel or of a finalist's copy.
std::string_view original_symbol(std::string_view symbol);

/// Differs once anything has changed that a launch of the kernel can reach.
std::string identity_in(const Elf& cubin, const std::string& symbol);

constexpr const char* kCodeFolder = "code";

}  // namespace launchtune
