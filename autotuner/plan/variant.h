#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gpu/protocol/device.h"
#include "plan/compile/binary.h"
#include "plan/compile/build_queue.h"
#include "plan/compile/macros.h"
#include "plan/space/occupancy.h"
#include "plan/space/space.h"

namespace launchtune {

/// One kernel under one set of flags.
struct Variant {
  Unit unit;
  std::string entry;
  Build build;
  std::optional<Binary> binary;  ///< Set by `resolve`.
  std::vector<Module::Variable> variables;
  std::optional<std::int64_t>
      bound_threads;  ///< What its `min_blocks` gives __launch_bounds__ as the block.
  std::string error;  ///< Why it cannot be used, once that is known.
};

/// Makes the variants of a run, reading each source file once. Any thread may use it.
class VariantMaker {
 public:
  /// `arch` is what to compile for, unless a kernel's config names a flavour of it.
  VariantMaker(const GpuLimits& gpu, std::string arch) : gpu_(gpu), arch_(std::move(arch)) {}

  [[nodiscard]] const GpuLimits& gpu() const { return gpu_; }
  Variant make(const Space& space, const Candidate& candidate, const LaunchSpec& launch);

 private:
  std::shared_ptr<const SourceScan> scan(const Unit& unit, const Location& where);

  const SourceNames& names(const SourceScan& scan);
  void check_cubin(const SourceScan& scan, const Location& where);

  GpuLimits gpu_;
  std::string arch_;
  std::mutex mutex_;
  std::set<const SourceScan*> sound_cubins_;
  std::map<const SourceScan*, SourceNames> names_;
  std::map<std::tuple<fs::path, std::vector<fs::path>, std::vector<fs::path>>,
           std::shared_ptr<const SourceScan>>
      scans_;
};

KernelNeeds needs_of(const Binary& binary);

/// What a user's build makes of a resolved variant, if that may be other code than it has.
std::optional<Unit> shipped_unit(const Variant& variant);

/// Whether the kernel must be compiled again for each block.
bool compiles_per_block(const KernelSpec& kernel);

/// Waits for the variant's compilation, finds its kernel, and holds the config's arguments and
/// symbols against it, and those of a registration's `proposal`, if there is one. Throws InputError
/// if it does not compile or does not match.
void resolve(Variant& variant, const KernelSpec& kernel, const LaunchSpec& launch,
             const BufferSet& buffer_set, const Proposal* proposal = nullptr);

/// The error for a kernel that does not carry the macro that `min_blocks` defines.
InputError missing_bounds_macro(const KernelSpec& kernel);

}  // namespace launchtune
