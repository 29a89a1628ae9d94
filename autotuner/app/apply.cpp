#include "app/apply.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"

#include "project/program/swap_rule.h"
#include "project/program/swap_server.h"
#include "results/json/tuning_json.h"

namespace launchtune {
namespace {

constexpr const char* kTuneAgain = "Run `launchtune tune` again.";

/// A damaged image would take the program's own kernels with it.
void check_swap(const KernelSwap& swap, const fs::path& folder) {
  const KernelChange& change = swap.changes.at(0);
  try {
    replacement_for(swap.rule, change,
                    {{swap.rule.grids.at(0), swap.rule.block},
                     std::vector<std::uint64_t>(swap.rule.fields.size(), 1)});
  } catch (const InputError& error) {
    throw InputError(Location::of_file(folder / kTuningFile), error.what(), kTuneAgain);
  }
  if (change.entry.empty()) return;
  if (!change.replaces.empty()) check_regular_file(folder / change.replaces, {});
  const fs::path file = folder / change.cubin;
  check_regular_file(file, {});
  if (Hasher().add(read_input(file, {})).finish() != change.cubin_hash)
    throw InputError(Location::of_file(file), "this is not the code that was tuned", kTuneAgain);
}

std::string describe_swap(const KernelRecord& record) {
  if (record.has_other_code)
    return "left alone, since its code is not what was tuned. Tune the program again";
  if (!record.why_missed.empty()) return "left alone: " + record.why_missed;
  if (record.calls == 0) return "not launched";
  if (record.uncovered_calls == 0) return "";
  return fmt::format("kept its block in {} of its {}, which were not verified",
                     record.uncovered_calls, counted(record.calls, "launch shape"));
}

}  // namespace

ApplyResult apply_tuning(const ApplyOptions& options) {
  const fs::path folder = tuning_folder(options.folder).value_or(options.folder);
  const Tuning tuning = load_finished_tuning(folder);
  find_program(options.program, "apply");
  Lineup lineup;
  for (const TunedKernel& kernel : tuning.kernels) {
    if (!kernel.changed || !kernel.swap) continue;
    check_swap(*kernel.swap, folder);
    lineup.entrants.push_back({*kernel.swap});
  }

  SwapServer server(lineup, folder, tuning.architecture);
  CaptureSettings settings = server.settings();
  settings.traces = false;
  const Watched watched = watch_program(options.program, settings, server);
  ApplyResult result{watched.status, watched.failure};
  std::map<std::string, KernelRecord> records = server.records();
  std::size_t swapped = 0;
  for (const TunedKernel& kernel : tuning.kernels) {
    if (!records.contains(kernel.symbol)) continue;
    const KernelRecord& record = records[kernel.symbol];
    if (record.calls > 0 && record.why_missed.empty()) ++swapped;
    if (const std::string note = describe_swap(record); !note.empty())
      result.notes.push_back(fmt::format("{}: {}", kernel.name, note));
  }
  result.notes.push_back(
      fmt::format("swapped {} of {}", swapped, counted(lineup.entrants.size(), "tuned kernel")));
  return result;
}

}  // namespace launchtune
