// The one table of tune.json's fields, in the file's order.

#include "results/json/tuning_json.h"

#include <algorithm>

#include "base/json_text.h"
#include "results/json/field_reader.h"
#include "results/json/field_writer.h"

namespace launchtune {

void fields(auto& io, SwapRule::Field& field) {
  io.field("parameter", field.place.parameter);
  io.field("offset", field.place.offset);
  io.field("bytes", field.place.bytes);
  io.null_if_empty("follows", field.follows);
}

void fields(auto& io, SwapRule::Axis& axis) {
  io.null_if_empty("divisor", axis.divisor);
  io.field("factors", axis.factors);
}

void fields(auto& io, SwapRule& rule) {
  io.field("block", rule.block);
  io.field("axes", rule.axes);
  io.field("fields", rule.fields);
  io.field("shared_bytes", rule.shared_bytes);
  io.field("grids", rule.grids);
  io.field("covers_other_grids", rule.covers_other_grids);
}

void fields(auto& io, KernelChange& change) {
  io.field("block", change.block);
  io.field("maxnreg", change.maxnreg);
  io.field("grid_x", change.grid_x);
  io.field("least_shared_bytes", change.least_shared_bytes);
  io.field("carveout_percent", change.carveout_percent);
  io.null_if_empty("entry", change.entry);
  io.null_if_empty("cubin", change.cubin);
  io.null_if_empty("cubin_hash", change.cubin_hash);
  io.null_if_empty("replaces", change.replaces);
}

void fields(auto& io, KernelSwap& swap) {
  io.field("symbol", swap.symbol);
  io.field("code_hashes", swap.code_hashes);
  io.field("rule", swap.rule);
  io.field("changes", swap.changes);
}

void fields(auto& io, SourceEdit& edit) {
  io.field("text", edit.text);
  io.field("places", edit.places);
  io.field("in_patch", edit.is_in_patch);
}

void fields(auto& io, BeforeAfter& figure) {
  io.field("before", figure.before);
  io.field("after", figure.after);
  io.field("before_margin", figure.before_margin);
  io.field("after_margin", figure.after_margin);
  io.field("speedup_low", figure.speedup_low);
  io.field("speedup_high", figure.speedup_high);
}

void fields(auto& io, TunedKernel& kernel) {
  io.field("name", kernel.name);
  io.field("symbol", kernel.symbol);
  io.field("changed", kernel.changed);
  io.field("reason", kernel.reason);
  io.field("launches", kernel.launches);
  io.field("time_ms", kernel.time_ms);
  io.null_if_empty("sweep", kernel.sweep);
  io.if_set("unproven_speedup", kernel.unproven_speedup);
  io.if_set("row", kernel.row);
  io.if_set("edits", kernel.edits);
  io.if_set("swap", kernel.swap);
}

void fields(auto& io, Tuning& tuning) {
  int format = kTuningFormat;
  io.field("format", format);
  expect(format <= kTuningFormat, "format", "one that this launchtune knows");
  io.field("complete", tuning.complete);
  io.field("started", tuning.started);
  io.field("program", tuning.program);
  if (!tuning.complete) return;
  io.field("gpu", tuning.gpu);
  io.field("architecture", tuning.architecture);
  io.field("exit_status", tuning.exit_status);
  io.null_if_empty("check", tuning.check);
  io.field("runs", tuning.runs);
  io.field("kernel_time_ms", tuning.kernel_time_ms);
  io.field("wall_s", tuning.wall_s);
  io.null_if_empty("patch_command", tuning.patch_command);
  io.field("phases_s", tuning.phases_s);
  io.field("warnings", tuning.warnings);
  io.field("kernels", tuning.kernels);
}

void validate(const SwapRule& rule) {
  const auto is_sound = [&](const SwapRule::Axis& axis) {
    return std::ranges::all_of(axis.factors,
                               [&](std::size_t field) { return field < rule.fields.size(); });
  };
  expect(rule.axes.size() == 3 && std::ranges::all_of(rule.axes, is_sound), "axes",
         "three axes whose factors are among the fields");
  expect(!rule.grids.empty(), "grids", "one grid or more");
  for (const SwapRule::Field& field : rule.fields)
    expect(field.place.bytes >= 1 && field.place.bytes <= 8, "fields", "integers of 1 to 8 bytes");
}

void validate(const KernelSwap& swap) { expect(swap.changes.size() == 1, "changes", "one change"); }

std::string to_json(const Tuning& tuning) {
  return json_text(FieldWriter::encode(tuning), 1) + "\n";
}

std::optional<fs::path> tuning_folder(const fs::path& path) {
  if (path.filename() == kTuningFile) return path.has_parent_path() ? path.parent_path() : ".";
  std::error_code ignored;
  return fs::exists(path / kTuningFile, ignored) ? std::optional(path) : std::nullopt;
}

Tuning load_tuning(const fs::path& folder) {
  constexpr std::size_t kLargestTuning = 256 << 20;
  constexpr const char* kRemedy = "Give the folder that `launchtune tune` wrote, unedited.";
  const fs::path file = folder / kTuningFile;
  const Location where = Location::of_file(file);
  if (std::error_code ignored; !fs::is_regular_file(file, ignored))
    throw InputError(where, "there is no such file", kRemedy);
  try {
    return read_fields<Tuning>(read_input(file, {}, kLargestTuning));
  } catch (const Damaged& damage) {
    throw InputError(where.at(damage.line),
                     fmt::format("{} {}", damage.path.empty() ? "it" : damage.path, damage.fault),
                     kRemedy);
  }
}

Tuning load_finished_tuning(const fs::path& folder) {
  Tuning tuning = load_tuning(folder);
  if (tuning.complete) return tuning;
  throw InputError(Location::of_file(folder), "this tuning was not finished",
                   "Run `launchtune tune` again, with --force.");
}

}  // namespace launchtune
