#include "app/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "app/setup.h"
#include "base/text.h"
#include "measure/gpus.h"
#include "plan/compile/names.h"
#include "plan/spec/nvcc_flags.h"
#include "project/capture/host/coalescing.h"
#include "project/capture/host/destination.h"
#include "project/capture/host/launch_recorder.h"
#include "project/capture/host/listing.h"
#include "project/capture/host/source_match.h"
#include "project/capture/host/trials.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostSourcesTried = 4;

fs::path find_program(const std::vector<std::string>& words) {
  const Location where = Location::of_file("capture");
  if (words.empty())
    throw InputError(where, "no program is given",
                     "Put it last, after two dashes: `-- ./solver mesh.dat`.");
  const std::optional<fs::path> found = contains(words[0], "/") ? words[0] : find_in_path(words[0]);
  std::error_code ignored;
  if (found && fs::is_regular_file(*found, ignored) && access(found->c_str(), X_OK) == 0)
    return *found;
  throw InputError(where, fmt::format("{} is not a program that can be run", quote(words[0])),
                   "Check its name. One in this folder needs ./ in front.");
}

Watched watch(const CaptureOptions& options, const fs::path& program, Observer& observer,
              bool only_lists, const Feedback& feedback) {
  CaptureSettings settings{only_lists, options.wait_s};
  for (const fs::path& folder : find_toolkit().library_folders)
    settings.cupti_folders.push_back(folder);
  Command command{options.program};
  command.arguments[0] = program;
  Watched watched = watch_program(command, helper_program("launchtune-capture.so"), settings,
                                  observer, options.stop && !only_lists);
  if (watched.status != 0)
    feedback.notice("the program ended with " + describe_status(watched.status));
  return watched;
}

/// Calls `finish` unless watching has failed, and notes how the program ended.
void finish_watching(const Watched& watched, ProgramEnd& end, const std::function<void()>& finish) {
  end.status = watched.status;
  try {
    if (watched.failure) std::rethrow_exception(watched.failure);
    finish();
  } catch (const Error&) {
    end.failure = std::current_exception();
  }
}

std::string config_name(const std::string& symbol) {
  const std::string name = function_name(source_name(symbol)).substr(0, 100);
  return name.empty() ? "kernel" : name;
}

/// Adds the file that compiles to the program's own code, or else the first that has the kernel.
/// Returns what it says about the kernel's types.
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

/// The PTX has the build's flags in it, so it goes before a source that makes other code.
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

std::string describe_code(const Draft& draft) {
  if (!draft.source) {
    return fmt::format(
        "only block sizes can be swept, since register caps need the source or the PTX: give "
        "--source{}",
        draft.snapshot.has_ptx
            ? " and the build's flags"
            : fmt::format(", or build with -gencode=arch=compute_{0},code=compute_{0} too (in "
                          "CMake, CUDA_ARCHITECTURES {0} and not {0}-real)",
                          draft.snapshot.arch.substr(3)));
  }
  if (!draft.source->is_ptx) return "the source is " + draft.source->head.source;
  return draft.source->cap_axis != nullptr
             ? "register caps are swept from the program's own PTX"
             : "only block sizes are swept, since the kernel has __launch_bounds__";
}

void finish_capture(Draft draft, const CaptureOptions& options,
                    const std::vector<ProjectSource>& sources, Destination& destination,
                    const Feedback& feedback, CapturedKernel& result) {
  const Toolkit toolkit = sources.empty() ? find_toolkit() : sources[0].toolkit();
  Gpus gpus(toolkit);
  WorkerHandle& worker = *gpus.claim("", feedback).at(0);
  worker.device().wake();
  BuildQueue queue = make_build_queue({}, toolkit);
  std::vector<DraftSource> offers;
  draft.arguments = describe_arguments(offer_source(sources, options.project, queue, draft, offers),
                                       draft.snapshot);
  offer_ptx(offers.empty() ? options.source : fs::path(offers[0].head.source), queue, draft,
            offers);
  coalesce(draft.snapshot);
  if (draft.snapshot.launch.has_cache_hints)
    draft.warnings.emplace_back(
        "The program sets a carve-out or an L2 access policy for this launch, and the replay does "
        "not.");
  prove(draft, offers, {options.tolerance, options.ignored, feedback}, worker, queue);

  draft.snapshot.tell(feedback, "writing the capture");
  result.data_bytes = destination.keep(draft);
  result.config = destination.config();
  result.data_folder = destination.folder();
  result.code = describe_code(draft);
  result.warnings = std::move(draft.warnings);
}

std::size_t choose_launch(const CaptureOptions& options, const fs::path& program,
                          const Feedback& feedback) {
  if (options.launch != "costliest") return std::stoul(options.launch, nullptr, 0);
  feedback.notice(
      "running the program once to find the costliest launch, and then again to capture it");
  Listing listing;
  const Watched watched = watch(options, program, listing, true, feedback);
  if (watched.failure) std::rethrow_exception(watched.failure);
  if (watched.status == -SIGINT || watched.status == -SIGTERM)
    throw InputError({}, "the capture was interrupted", "Run it again.");
  return listing.costliest_of(options.kernel);
}

}  // namespace

KernelList list_kernels(const CaptureOptions& options, std::size_t most, const Feedback& feedback) {
  Listing listing;
  KernelList result;
  finish_watching(watch(options, find_program(options.program), listing, true, feedback), result,
                  [&] {
                    result.table = listing.table(most);
                    result.notes = listing.notes();
                  });
  return result;
}

CapturedKernel capture_kernel(const CaptureOptions& options, const Feedback& feedback) {
  const fs::path program = find_program(options.program);

  // Whatever can be wrong with the options shows before the program has run.
  std::vector<ProjectSource> sources;
  if (!options.source.empty()) {
    check_regular_file(options.source, {});
    sources = {find_build(options.source, options.project, feedback)};
    make_unit(sources[0], options.project, "");
  } else if (!options.project.database.empty()) {
    CompileDatabases().sources_in(options.project.database, {});
  }
  typed_flags(options.project);  // bad flags are refused before the program runs
  Destination destination(options.out, options.force);
  if (is_identifier(options.kernel) && !options.kernel.starts_with("_Z"))
    destination.name_after(options.kernel);

  const std::size_t launch = choose_launch(options, program, feedback);
  const auto announce = [&](const std::string& symbol) {
    destination.name_after(config_name(symbol));
    feedback.notice(fmt::format("capturing launch {} of {}", launch,
                                printable(source_name(symbol).substr(0, 200))));
  };
  LaunchRecorder recorder({options.kernel, launch, options.max_size, announce, feedback},
                          destination.staging());
  CapturedKernel result;
  finish_watching(watch(options, program, recorder, false, feedback), result, [&] {
    Snapshot snapshot = recorder.take();
    Draft draft{config_name(snapshot.launch.symbol), std::move(snapshot)};
    if (std::string warning = recorder.warning(); !warning.empty())
      draft.warnings.push_back(std::move(warning));
    if (sources.empty()) sources = find_definitions(draft.name, program, options.project, feedback);
    finish_capture(std::move(draft), options, sources, destination, feedback, result);
  });
  return result;
}

}  // namespace launchtune
