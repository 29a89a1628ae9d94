#include "app/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "app/draft_sources.h"
#include "app/setup.h"
#include "base/text.h"
#include "measure/gpus.h"
#include "plan/compile/names.h"
#include "project/capture/host/coalescing.h"
#include "project/capture/host/destination.h"
#include "project/capture/host/launch_recorder.h"
#include "project/capture/host/listing.h"
#include "project/capture/host/trials.h"

namespace launchtune {
namespace {

Watched watch(const CaptureOptions& options, Observer& observer, bool only_lists,
              const Feedback& feedback) {
  using Task = CaptureSettings::Task;
  Watched watched =
      watch_program(options.program, {only_lists ? Task::list : Task::capture_one, options.wait_s},
                    observer, {.ends_early = options.stop && !only_lists});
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

std::string describe_code(const Draft& draft) {
  if (!draft.source) {
    return fmt::format(
        "only block sizes can be swept, since register caps need the source or the PTX: give "
        "--source{}",
        draft.snapshot.has_ptx ? " and the build's flags"
                               : ", or " + how_to_add_ptx(draft.snapshot.arch));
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

std::size_t choose_launch(const CaptureOptions& options, const Feedback& feedback) {
  if (options.launch != "costliest") return std::stoul(options.launch, nullptr, 0);
  feedback.notice(
      "running the program once to find the costliest launch, and then again to capture it");
  Listing listing;
  const Watched watched = watch(options, listing, true, feedback);
  if (watched.failure) std::rethrow_exception(watched.failure);
  if (watched.status == -SIGINT || watched.status == -SIGTERM)
    throw InputError({}, "the capture was interrupted", "Run it again.");
  return listing.costliest_of(options.kernel);
}

}  // namespace

KernelList list_kernels(const CaptureOptions& options, std::size_t most, const Feedback& feedback) {
  find_program(options.program, "capture");
  Listing listing;
  KernelList result;
  finish_watching(watch(options, listing, true, feedback), result, [&] {
    result.table = listing.table(most);
    result.notes = listing.notes();
  });
  return result;
}

CapturedKernel capture_kernel(const CaptureOptions& options, const Feedback& feedback) {
  const fs::path program = find_program(options.program, "capture");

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

  const std::size_t launch = choose_launch(options, feedback);
  const auto admit = [&](const SeenLaunch& seen) {
    destination.name_after(config_name(seen.symbol));
    feedback.notice(fmt::format("capturing launch {} of {}", launch,
                                printable(source_name(seen.symbol).substr(0, 200))));
    return options.max_size;
  };
  LaunchRecorder recorder({{options.kernel, false, launch, destination.staging(), admit}}, false,
                          feedback);
  CapturedKernel result;
  finish_watching(watch(options, recorder, false, feedback), result, [&] {
    Snapshot snapshot = recorder.take(0);
    Draft draft{config_name(snapshot.launch.symbol), std::move(snapshot)};
    if (std::string warning = recorder.warning(); !warning.empty())
      draft.warnings.push_back(std::move(warning));
    if (sources.empty()) sources = find_definitions(draft.name, program, options.project, feedback);
    finish_capture(std::move(draft), options, sources, destination, feedback, result);
  });
  return result;
}

}  // namespace launchtune
