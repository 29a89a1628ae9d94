#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compile/binary.h"
#include "compile/build_queue.h"
#include "protocol/device.h"
#include "space/occupancy.h"
#include "space/space.h"

namespace launchtune {

/// One kernel under one set of flags.
struct Variant {
  Unit unit;
  std::string entry;
  Build build;
  std::optional<Binary> binary;  ///< Set by `resolve`.
  std::vector<Module::Variable> variables;
  std::string error;  ///< Why it cannot be used, once that is known.
};

/// Makes the variants of a run, reading each source file once.
class VariantMaker {
 public:
  /// `arch` is what to compile for, unless a kernel's config names a flavour of it.
  VariantMaker(const GpuLimits& gpu, std::string arch) : gpu_(gpu), arch_(std::move(arch)) {}

  [[nodiscard]] const GpuLimits& gpu() const { return gpu_; }
  Variant make(const Space& space, const Candidate& candidate, const LaunchSpec& launch);

 private:
  std::shared_ptr<const SourceScan> scan(const LaunchSpec& launch, const std::vector<fs::path>& includes);

  GpuLimits gpu_;
  std::string arch_;
  std::map<std::pair<fs::path, std::vector<fs::path>>, std::shared_ptr<const SourceScan>> scans_;
};

KernelNeeds needs_of(const Binary& binary);

/// Whether the kernel must be compiled again for each block.
bool compiles_per_block(const KernelSpec& kernel);

/// Waits for the variant's compilation, finds its kernel, and holds the config's arguments and symbols against it.
/// Throws InputError if it does not compile or does not match.
void resolve(Variant& variant, const KernelSpec& kernel, const LaunchSpec& launch, const Problem& problem);

}  // namespace launchtune
