#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "cli/console.h"
#include "measure/gpus.h"
#include "app/project_source.h"
#include "app/setup.h"
#include "plan/compile/names.h"
#include "project/capture/host/coalescing.h"
#include "project/capture/host/destination.h"
#include "project/capture/host/listing.h"
#include "project/capture/host/source_match.h"
#include "project/capture/host/launch_recorder.h"
#include "project/capture/host/trials.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostSourcesTried = 4;

fs::path find_program(const std::vector<std::string>& words) {
  const Location where = Location::of_file("capture");
  if (words.empty())
    throw InputError(where, "no program is given", "Put it last, after two dashes: `-- ./solver mesh.dat`.");
  const std::optional<fs::path> found = contains(words[0], "/") ? words[0] : find_in_path(words[0]);
  std::error_code ignored;
  if (found && fs::is_regular_file(*found, ignored) && access(found->c_str(), X_OK) == 0) return *found;
  throw InputError(where, fmt::format("{} is no program that can be run", quote(words[0])),
                   "Check its name. One in this folder needs ./ in front.");
}

Watched watch(const CaptureOptions& options, const fs::path& program, Observer& observer, bool only_lists) {
  CaptureSettings settings{only_lists, options.wait_s};
  for (const fs::path& folder : find_toolkit().library_folders) settings.cupti_folders.push_back(folder);
  Command command{options.program};
  command.arguments[0] = program;
  Watched watched =
      watch_program(command, helper_program("launchtune-capture.so"), settings, observer, options.stop && !only_lists);
  if (watched.status != 0) print_note("the program ended with " + describe_status(watched.status));
  return watched;
}

/// A program that failed keeps its exit status, whatever `finish` then finds.
int with_status_of(const Watched& watched, const std::function<void()>& finish) {
  try {
    if (watched.failure) std::rethrow_exception(watched.failure);
    finish();
  } catch (const Error& error) {
    if (watched.status == 0) throw;
    print_error(error);
  }
  return watched.status < 0 ? kSignalled - watched.status : watched.status;
}

int list_kernels(const CaptureOptions& options, const fs::path& program) {
  Listing listing;
  return with_status_of(watch(options, program, listing, true), [&] {
    const Table table = listing.table(rows_to_show(options.top));
    if (!table.rows.empty()) print_result("\n" + to_text(table));
    if (table.left_out > 0) print_result(fmt::format("and {} more; --top 0 shows all\n", table.left_out));
    for (const std::string& note : listing.notes()) print_note(note);
    print_note(table.rows.empty() ? "the program launched no kernel" : "to tune one, add --kernel and its name");
  });
}

std::string config_name(const std::string& symbol) {
  const std::string name = function_name(source_name(symbol)).substr(0, 100);
  return name.empty() ? "kernel" : name;
}

/// Prefers a file that compiles to the program's own code. Returns what it says about the kernel's types.
FoundKernel adopt_source(const std::vector<ProjectSource>& sources, const ProjectOptions& options, BuildQueue& queue,
                         Draft& draft) {
  std::optional<SourceMatch> best;
  std::string failure;
  for (std::size_t i = 0; i < std::min(sources.size(), kMostSourcesTried) && !(best && best->same_code); ++i) {
    try {
      Unit unit = make_unit(sources[i], options, draft.snapshot.arch);
      unit.compiler = queue.toolchain().nvcc.empty() ? CompilerChoice::automatic : CompilerChoice::nvcc;
      const SourceMatch match = match_source(unit, draft.snapshot, queue);
      if (best && !match.same_code) continue;
      best = match;
      draft.source = {{sources[i].file,
                       sources[i].database,
                       options.target,
                       {options.includes.begin(), options.includes.end()},
                       options.defines,
                       unit.compiler == CompilerChoice::nvcc},
                      match.entry,
                      match.unit.cap};
    } catch (const InputError& error) {
      failure = source_left_out(sources[i].file, error.what());
    }
  }
  if (!best && !failure.empty()) draft.warnings.push_back(failure);
  if (!best) return {};
  draft.source->other_code = best->same_code ? ""
                                             : fmt::format(
                                                   "{} compiles to other code than the program ran ({} registers, "
                                                   "against {}), so the baseline is not quite what you "
                                                   "ship. Build both for this GPU's architecture, and give the build's "
                                                   "flags with --database or under `compile`.",
                                                   printable(best->unit.source.filename().string()), best->registers,
                                                   draft.snapshot.launch.registers);
  return inspect_kernel(best->unit, queue, Elf(best->build.get().cubin), best->symbol);
}

void finish_capture(Draft draft, const CaptureOptions& options, const std::vector<ProjectSource>& sources,
                    Destination& destination) {
  const Toolkit toolkit = sources.empty() ? find_toolkit() : sources[0].toolkit();
  Gpus gpus(toolkit);
  WorkerHandle& worker = *gpus.claim("").at(0);
  worker.device().wake();
  BuildQueue queue = make_build_queue({}, toolkit);
  draft.arguments = describe_arguments(adopt_source(sources, options.project, queue, draft), draft.snapshot);
  coalesce(draft.snapshot);
  if (draft.snapshot.launch.has_cache_hints)
    draft.warnings.emplace_back(
        "The program sets a carve-out or an L2 access policy for this launch, and the replay does not.");
  prove(draft, {options.tolerance, options.ignored}, worker, queue);
  if (draft.source && !draft.source->other_code.empty()) draft.warnings.push_back(draft.source->other_code);

  const std::uint64_t bytes = destination.keep(draft);
  for (const std::string& warning : draft.warnings) print_note("warning: " + warning);
  print_note(printable(draft.source
                           ? "the source is " + draft.source->head.source
                           : "only block sizes can be swept, since register caps need the source: give --source"));
  print_note(printable(fmt::format("the replay reproduces the launch; {} holds {} of the program's data",
                                   destination.folder().string(), describe_bytes(bytes))));
  print_note(printable(fmt::format("next: launchtune run {}", destination.config().string())));
}

std::size_t choose_launch(const CaptureOptions& options, const fs::path& program) {
  if (options.launch != "costliest") return std::stoul(options.launch, nullptr, 0);
  print_note("running the program once to find the costliest launch, and then again to capture it");
  Listing listing;
  const Watched watched = watch(options, program, listing, true);
  if (watched.failure) std::rethrow_exception(watched.failure);
  if (watched.status == -SIGINT || watched.status == -SIGTERM)
    throw InputError({}, "the capture was interrupted", "Run it again.");
  return listing.costliest_of(options.kernel);
}

int capture_kernel(const CaptureOptions& options, const fs::path& program) {
  // Whatever can be wrong with the options shows before the program has run.
  std::vector<ProjectSource> sources;
  if (!options.source.empty()) {
    check_regular_file(options.source, {});
    sources = {find_build(options.source, options.project)};
    make_unit(sources[0], options.project, "");
  } else if (!options.project.database.empty()) {
    CompileDatabases().sources_in(options.project.database, {});
  }
  Destination destination(options.out, options.force);
  if (is_identifier(options.kernel) && !options.kernel.starts_with("_Z")) destination.name_after(options.kernel);

  const std::size_t launch = choose_launch(options, program);
  const auto announce = [&](const std::string& symbol) {
    destination.name_after(config_name(symbol));
    print_note(fmt::format("capturing launch {} of {}", launch, printable(source_name(symbol).substr(0, 200))));
  };
  LaunchRecorder recorder({options.kernel, launch, options.max_size, announce}, destination.staging());
  return with_status_of(watch(options, program, recorder, false), [&] {
    Snapshot snapshot = recorder.take();
    Draft draft{config_name(snapshot.launch.symbol), std::move(snapshot)};
    if (std::string warning = recorder.warning(); !warning.empty()) draft.warnings.push_back(std::move(warning));
    if (sources.empty()) sources = find_definitions(draft.name, program, options.project);
    finish_capture(std::move(draft), options, sources, destination);
  });
}

}  // namespace

int capture_command(const CaptureOptions& options) {
  const fs::path program = find_program(options.program);
  return options.kernel.empty() ? list_kernels(options, program) : capture_kernel(options, program);
}

}  // namespace launchtune
