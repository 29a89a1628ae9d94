#include "app/draft_sources.h"

#include <fmt/core.h>

#include "plan/compile/names.h"
#include "plan/spec/nvcc_flags.h"
#include "project/capture/host/source_match.h"
#include "project/capture/host/trials.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostSourcesTried = 4;

}  // namespace

FoundKernel offer_source(const std::vector<ProjectSource>& sources, const ProjectOptions& options,
                         BuildQueue& queue, Draft& draft, std::vector<DraftSource>& offers) {
  std::optional<SourceMatch> best;
  std::string failure;
  for (std::size_t i = 0;
       i < std::min(sources.size(), kMostSourcesTried) && !(best && best->same_code); ++i) {
    try {
      Unit unit = make_unit(sources[i], options, draft.snapshot.arch);
      unit.compiler =
          queue.toolchain().nvcc.empty() ? CompilerChoice::automatic : CompilerChoice::nvcc;
      const SourceMatch match = match_source(unit, draft.snapshot, queue);
      if (best && !match.same_code) continue;
      best = match;
      offers = {
          draft_source(match, head_for(sources[i], options, draft.snapshot.arch), draft.snapshot)};
    } catch (const InputError& error) {
      failure = source_left_out(sources[i].file, error.what());
    }
  }
  if (!best && !failure.empty()) draft.warnings.push_back(failure);
  if (!best) return {};
  return inspect_kernel(best->unit, queue, Elf(best->build.get().cubin), best->symbol);
}

void offer_ptx(const fs::path& defined_in, BuildQueue& queue, Draft& draft,
               std::vector<DraftSource>& offers) {
  const Snapshot& snapshot = draft.snapshot;
  if (!snapshot.has_ptx || queue.toolchain().nvcc.empty() ||
      (!offers.empty() && offers[0].same_code))
    return;
  try {
    Unit unit{.source = snapshot.folder / kCapturedPtx, .arch = snapshot.arch};
    unit.scan = std::make_shared<const SourceScan>(scan_source(unit.source, {}, {}));
    for (const std::string& file : snapshot.linked_ptx)
      unit.links.push_back(snapshot.folder / file);
    if (!unit.links.empty()) unit.flags.emplace_back(kRelocatableFlag);
    offers.insert(offers.begin(),
                  draft_source(match_source(unit, snapshot, queue), {defined_in}, snapshot));
  } catch (const InputError& error) {
    draft.warnings.push_back(source_left_out("the program's PTX", error.what()));
  }
}

std::string how_to_add_ptx(const std::string& arch) {
  return fmt::format(
      "build with -gencode=arch=compute_{0},code=compute_{0} too (in CMake, CUDA_ARCHITECTURES {0} "
      "and not {0}-real)",
      arch.substr(3));
}

std::string config_name(const std::string& symbol) {
  const std::string name = function_name(source_name(symbol)).substr(0, 100);
  return name.empty() ? "kernel" : name;
}

}  // namespace launchtune
